"""Candidate captions for a batch of photos, from the beam and by sampling, and their order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from stylecap.config import SearchSettings, SelectionSettings, WritingSettings
from stylecap.decode.logits import GuidedDecoder
from stylecap.decode.sample import Sampler
from stylecap.decode.search import Hypotheses, beam_hypotheses
from stylecap.decode.select import selection_scores
from stylecap.errors import StylecapError
from stylecap.lm.decoder import Decoder
from stylecap.store.cache import key_of
from stylecap.store.manifest import FACTUAL, Request
from stylecap.text.classifier import StyleClassifier
from stylecap.text.vocabulary import MAX_TOKENS

Read = Callable[[Sequence[Request]], Decoder]  # hands photos and their styles to a network
Scores = NDArray[np.float64]  # one for each candidate; higher is better


@dataclass(frozen=True)
class Candidates:
    """Captions of one photo in one style."""

    tokens: list[list[int]]
    texts: list[str]
    fluency: Scores  # the mean log-probability of each one's tokens

    def __add__(self, other: "Candidates") -> "Candidates":
        fluency = np.r_[self.fluency, other.fluency]
        return Candidates(self.tokens + other.tokens, self.texts + other.texts, fluency)

    def best_first(self, scores: Scores) -> list[str]:
        return [self.texts[i] for i in np.argsort(-scores, kind="stable")]


NO_CANDIDATES = Candidates([], [], np.zeros(0))


def beam_candidates(decoder: Decoder, settings: SearchSettings) -> list[Candidates]:
    """Each input's finished beam, the best first."""

    def of_beam(beam: Hypotheses) -> Candidates:
        power, captions = settings.length_penalty - 1, [tokens for _, tokens in beam]
        fluency = np.array([score * len(tokens) ** power for score, tokens in beam])
        return Candidates(captions, list(map(decoder.vocabulary.decode, captions)), fluency)

    return list(map(of_beam, beam_hypotheses(decoder, settings)))


def sample_candidates(sampler: Sampler, seeds: Sequence[str | None], size: int) -> list[Candidates]:
    """`size` samples for each input that has a seed (in hexadecimal), and none for the others."""
    generators = {row: np.random.default_rng(int(s, 16)) for row, s in enumerate(seeds) if s}
    found, decoder = [NO_CANDIDATES] * len(seeds), sampler.decoder
    if generators:
        uniforms = [each.random((size, MAX_TOKENS), np.float32) for each in generators.values()]
        inputs = torch.tensor(list(generators), device=decoder.device).repeat_interleave(size)
        tokens, nll = sampler(inputs, torch.from_numpy(np.concatenate(uniforms)))
        texts, fluency = list(map(decoder.vocabulary.decode, tokens)), -nll.double().numpy()
        for number, row in enumerate(generators):
            own = np.s_[number * size : (number + 1) * size]
            found[row] = Candidates(tokens[own], texts[own], fluency[own])
    return found


class WritingBatch:
    """Requests that a network has read, with the beam's captions for each."""

    def __init__(
        self, read: Read, requests: Sequence[Request], settings: WritingSettings, has_factual: bool
    ) -> None:
        """`has_factual` says whether the network can be asked for the factual style."""
        self._read, self.requests = read, requests
        self.settings, self.has_factual = settings, has_factual
        self.decoder = self.styled = read(requests)  # with guidance, and without
        if settings.strength:
            if not has_factual:
                raise StylecapError(
                    "`strength` steers away from the factual style, and this model was trained on "
                    "no factual captions: set it to 0"
                )
            self.decoder = GuidedDecoder(self.styled, self.factual, settings.strength)
        self.beams = beam_candidates(self.decoder, settings)
        # A photo must get the same captions under any name and in any batch, so its samples are
        # seeded by what the beam wrote.
        pairs = zip(self.beams, requests, strict=True)
        self.seeds = [key_of(beam.texts[0], request.style) for beam, request in pairs]

    @cached_property
    def factual(self) -> Decoder:
        """The same photos in the factual style."""
        return self._read([Request(photo, FACTUAL) for photo, _ in self.requests])

    def sampler(self, temperature: float, decoder: Decoder | None = None) -> Sampler:
        return Sampler(decoder or self.decoder, self.settings.max_words, temperature)


class Reranker:
    """Chooses among a batch's candidates. This one trusts the beam, and ranks by fluency."""

    def __init__(self, batch: WritingBatch) -> None:
        self.batch = batch

    def best(self) -> list[str]:
        """The best caption for each request."""
        return [beam.texts[0] for beam in self.batch.beams]

    def scores(self, row: int, candidates: Candidates) -> Scores:
        """The scores of candidates for the batch's request number `row`."""
        return candidates.fluency

    def ranked(self, row: int, candidates: Candidates) -> list[str]:
        return candidates.best_first(self.scores(row, candidates))


class StyleReranker(Reranker):
    """`selection`: a few samples join the beam, and the best in fluency and style wins."""

    def __init__(
        self, batch: WritingBatch, selector: StyleClassifier, settings: SelectionSettings
    ) -> None:
        super().__init__(batch)
        self.selector, self.settings = selector, settings

    def best(self) -> list[str]:
        batch, settings = self.batch, self.settings
        # A factual caption has no style to gain by sampling, and only truth to lose.
        pairs = zip(batch.seeds, batch.requests, strict=True)
        seeds = [seed if request.style != FACTUAL else None for seed, request in pairs]
        samples = sample_candidates(batch.sampler(settings.temperature), seeds, settings.samples)
        return [self.ranked(row, beam + samples[row])[0] for row, beam in enumerate(batch.beams)]

    def scores(self, row: int, candidates: Candidates) -> Scores:
        texts, style = candidates.texts, self.batch.requests[row].style
        return selection_scores(self.selector, texts, candidates.fluency, style, self.settings)
