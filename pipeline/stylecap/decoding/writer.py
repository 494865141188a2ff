"""How a finished model writes: the one way from a network to captions, in a stage or for a user."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch

from stylecap.decoding.beam import Finished, in_shared_batches, whole_beams
from stylecap.decoding.decoder import Decoder, Matching
from stylecap.decoding.guidance import Guided
from stylecap.decoding.ranking import Evidence, Figures, Ranker
from stylecap.decoding.sampling import draw
from stylecap.decoding.settings import WritingSettings
from stylecap.errors import StylecapError
from stylecap.hardware import keep_freed_memory, within_memory
from stylecap.store.cache import key_of
from stylecap.store.manifest import FACTUAL
from stylecap.store.results import Request
from stylecap.text.vocabulary import MAX_TOKENS
from stylecap.text.words import split_words

Read = Callable[[Sequence[Request]], Decoder]
Pool = tuple[list[str], Figures]  # captions, and their tokens' mean log-probability

TEMPERATURES = (0.7, 1.0, 1.5, 2.5)  # tried in turn until enough different captions are found
DRAWS = 8  # for each further caption that is wanted
ALIKE = 0.6  # the share of word pairs above which two captions say the same
PLAIN_SHARE = 0.5  # factual captions that are drawn as evidence, for each sampled candidate
FITS = 1.0  # the match, in standard deviations, beyond which a word counts for a caption


@dataclass(frozen=True)
class Writer:
    settings: WritingSettings
    ranker: Ranker | None
    writes_plainly: bool  # whether the network can be asked for the factual style

    def write_all(self, read: Read, requests: Sequence[Request], section: str) -> list[str]:
        """A caption for each request. `section` is where its settings stand."""

        def write(batch: Sequence[Request]) -> list[str]:
            return [captions[0] for captions in self.write(read, batch)]

        keep_freed_memory()
        with within_memory(f"lower `{section}.batch_size`"):
            return in_shared_batches(write, requests, self.settings.batch_size)

    @torch.no_grad()
    def write(
        self, read: Read, requests: Sequence[Request], count: int = 1, seed: int = 0
    ) -> list[list[str]]:
        """For each request its best caption, and then other ones, up to `count` in all."""
        styled, ranking = read(requests), self.settings.ranking
        plain, strength = self._plain(read, requests), self.settings.strength
        decoder = Guided(styled, plain, strength) if plain and strength else styled
        pools = self._beams(decoder)
        found = [texts[:1] for texts, _ in pools]
        # Not the photo's name, nor its place in a batch: it must write the same from any file.
        seeds = [key_of(c[0], style) for c, (_, style) in zip(found, requests, strict=True)]
        evidence = self._evidence(styled, plain, seeds)
        known = [(r.style, seen) for r, seen in zip(requests, evidence, strict=True)]
        if ranking:
            if ranking.samples:
                drawn = self._pools(decoder, seeds, ranking.samples, ranking.temperature)
                pools = [(a + b, np.r_[x, y]) for (a, x), (b, y) in zip(pools, drawn, strict=True)]
            found = [self._ranked(pool, *own)[:1] for pool, own in zip(pools, known, strict=True)]
        for temperature in TEMPERATURES:
            if all(len(captions) == count for captions in found):
                break
            fresh = [key_of(own, seed, temperature) for own in seeds]
            pools = self._pools(decoder, fresh, DRAWS * count, temperature)
            for captions, pool, own in zip(found, pools, known, strict=True):
                for other in self._ranked(pool, *own):
                    if len(captions) < count and not any(_alike(other, c) for c in captions):
                        captions.append(other)
        return found

    def _plain(self, read: Read, requests: Sequence[Request]) -> Decoder | None:
        """The same photos in the factual style, if the settings have a use for that."""
        strength, ranking = self.settings.strength, self.settings.ranking
        if strength and not self.writes_plainly:
            raise StylecapError(
                "`strength` steers away from the factual style, and this model was trained on no "
                "factual captions: set it to 0"
            )
        if self.writes_plainly and (strength or (ranking and ranking.plain)):
            return read([Request(photo, FACTUAL) for photo, _ in requests])
        return None

    def _evidence(
        self, styled: Decoder, plain: Decoder | None, seeds: Sequence[str]
    ) -> list[Evidence]:
        ranking, found = self.settings.ranking, [Evidence()] * len(seeds)
        if ranking and ranking.plain and plain:
            size = max(1, round(PLAIN_SHARE * ranking.samples))
            drawn = self._pools(
                plain, [key_of(s, FACTUAL) for s in seeds], size, ranking.temperature
            )
            found = [Evidence(texts) for texts, _ in drawn]
        if ranking and isinstance(styled, Matching) and styled.matches is not None:
            words = styled.vocabulary.tokens
            for row, excess in enumerate(styled.matches.cpu().numpy() - FITS):
                fitting = {words[i]: float(excess[i]) for i in np.flatnonzero(excess > 0)}
                found[row] = replace(found[row], matches=fitting)
        return found

    def _beams(self, decoder: Decoder) -> list[Pool]:
        def pool(beam: Finished) -> Pool:
            power = self.settings.length_penalty - 1
            fluency = np.array([score * len(tokens) ** power for score, tokens in beam])
            return [decoder.vocabulary.decode(tokens) for _, tokens in beam], fluency

        return list(map(pool, whole_beams(decoder, self.settings)))

    def _pools(
        self, decoder: Decoder, seeds: Sequence[str], size: int, temperature: float
    ) -> list[Pool]:
        shape = size, MAX_TOKENS
        chances = [np.random.default_rng(int(s, 16)).random(shape, np.float32) for s in seeds]
        inputs = torch.arange(len(seeds), device=decoder.device).repeat_interleave(size)
        words, stacked = self.settings.max_words, torch.from_numpy(np.concatenate(chances))
        captions, surprise = draw(decoder, inputs, words, stacked, temperature)
        texts, fluency = list(map(decoder.vocabulary.decode, captions)), -surprise.double().numpy()
        return [(texts[i : i + size], fluency[i : i + size]) for i in range(0, len(texts), size)]

    def _ranked(self, pool: Pool, style: str, seen: Evidence) -> list[str]:
        texts, merit = pool
        if self.ranker and self.settings.ranking:
            merit = self.ranker.merits(texts, merit, style, seen).total(self.settings.ranking)
        return [texts[i] for i in np.argsort(-merit, kind="stable")]


def _alike(one: str, other: str) -> bool:
    ours, theirs = (set(pairwise(["", *split_words(text), ""])) for text in (one, other))
    return len(ours & theirs) > ALIKE * len(ours | theirs)
