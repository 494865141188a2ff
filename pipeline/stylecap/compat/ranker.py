"""`ranking`: choosing among hundreds of candidates for CIDEr, by what the training data tell.

A candidate's score is its CIDEr against the other candidates (minimum Bayes risk decoding: what
many of them say is likely to be true), plus the weighted terms of `CandidateScores`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stylecap.compat import NEIGHBOURS
from stylecap.compat.continuations import ContinuationSampler, Prefix, best_prefixes
from stylecap.compat.neighbours import Floats, Neighbours
from stylecap.config import RankingSettings
from stylecap.decode.candidates import (
    NO_CANDIDATES,
    Candidates,
    Reranker,
    Scores,
    WritingBatch,
    sample_candidates,
)
from stylecap.decode.sample import Sampler
from stylecap.eval.cider import CiderD, Tokens, length_penalty
from stylecap.store.arrays import read_arrays, write_arrays
from stylecap.store.cache import key_of
from stylecap.store.grids import Grids, photo_vectors
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.classifier import StyleClassifier
from stylecap.text.corpus import sentences_by_style
from stylecap.text.vocabulary import END
from stylecap.text.words import scored_words, split_words

NGRAMS = "ngrams.safetensors"
FACTUAL_SHARE = 0.5  # factual captions that are sampled as evidence, for each sampled candidate
MIN_MATCH = 1.0  # in standard deviations; a word counts for a caption by its match beyond this


@dataclass(frozen=True)
class Evidence:
    """What a model knows of a photo, beside its candidates."""

    plain: Sequence[str] = ()  # factual captions that it sampled
    matches: Mapping[str, float] = field(default_factory=dict)  # the words that fit, by how much
    expected: Floats | None = None  # the n-grams that similar training photos' captions predict


class CandidateScores(NamedTuple):
    """The terms of each candidate's score, named as their weights are. Higher is better."""

    agreement: Scores  # its CIDEr against the other candidates; the weight is 1
    style: Scores  # the log-probability that it reads as its style, and not as the nearest rival
    variety: Scores  # minus the log of how many training sentences end in its last three words
    fluency: Scores  # its tokens' mean log-probability
    closure: Scores  # the log of the share of its last word's uses that end a training sentence
    plain: Scores  # its CIDEr against the photo's factual captions
    match: Scores  # the sum of its different words' matches with the photo (`word_prior.py`)
    neighbours: Scores  # the CIDEr that similar training photos predict (`neighbours.py`)

    def total(self, weights: RankingSettings) -> Scores:
        style, variety = weights.style * self.style, weights.variety * self.variety
        wording = weights.fluency * self.fluency + weights.closure * self.closure
        return self._content(weights) + style + variety + wording

    def as_prefix(self, weights: RankingSettings) -> Scores:
        """The score of a caption that is to go on, for which style and ending do not matter."""
        return self._content(weights) + weights.fluency * self.fluency

    def _content(self, weights: RankingSettings) -> Scores:
        own = self.agreement + weights.plain * self.plain + weights.match * self.match
        return own + weights.neighbours * self.neighbours


class Ranker:
    """Scores candidates. It is fitted when a model is packed, and stored in the model's folder."""

    def __init__(
        self, cider: CiderD, classifier: StyleClassifier, neighbours: Neighbours | None = None
    ) -> None:
        self.cider, self.classifier, self.neighbours = cider, classifier, neighbours

    @classmethod
    def fit(
        cls, captions: Sequence[Caption], classifier: StyleClassifier, grids: Grids | None = None
    ) -> "Ranker":
        """Each training sentence is a document by itself, so without `grids` it stays unpaired."""
        styles = sentences_by_style(captions, "train")
        if len(styles) > 1:
            styles.pop(FACTUAL, None)
        cider = CiderD([[*words, END]] for text in styles.values() for words in text)
        return cls(cider, classifier, Neighbours.fit(captions, grids, cider) if grids else None)

    def reranker(self, batch: WritingBatch) -> Reranker:
        return ConsensusReranker(batch, self)

    def scores(
        self,
        texts: Sequence[str],
        fluency: Scores,
        style: str,
        evidence: Evidence,
        continuations: int = 0,
    ) -> CandidateScores:
        """The last texts may be `continuations`. They share prefixes, so they are no references."""
        words = list(map(scored_words, texts))
        closed, free = [[*each, END] for each in words], len(texts) - continuations
        ends, uses = (self.cider.frequency([own[-2:stop] for own in closed]) for stop in (None, -1))
        different = (dict.fromkeys(split_words(text)) for text in texts)
        match = [sum(evidence.matches.get(word, 0) for word in own) for own in different]
        return CandidateScores(
            agreement=self._agreement(closed, free),
            style=self.classifier.log_lead(words, style),
            variety=-np.log(self.cider.frequency(closed)),
            fluency=fluency,
            closure=np.log(np.minimum(1, ends / uses)),
            plain=self.cider.scores(words, [list(map(scored_words, evidence.plain))] * len(texts)),
            match=np.array(match, float),
            neighbours=self._expected(words, free, evidence),
        )

    merits = scores  # its name in earlier releases

    def _agreement(self, words: Sequence[Tokens], free: int) -> Scores:
        """Each one's CIDEr against the first `free`, leaving itself out."""
        if free < 2:
            return np.zeros(len(words))
        voters = words[:free]
        references = [voters] * len(words) + [[each] for each in voters]
        scores = self.cider.scores([*words, *voters], references)
        of_voters, of_continuations, with_itself = np.split(scores, [free, len(words)])
        return np.r_[(free * of_voters - with_itself) / (free - 1), of_continuations]

    def _expected(self, words: Sequence[Tokens], free: int, evidence: Evidence) -> Scores:
        """The lengths of the first `free` stand in for those of the references."""
        if self.neighbours is None or evidence.expected is None:
            return np.zeros(len(words))
        lengths = np.array(list(map(len, words)))
        penalty = length_penalty(lengths[:, None] - lengths[:free]).mean(axis=1)
        return penalty * self.neighbours.overlap(words, evidence.expected, self.cider)

    def save(self, folder: Path) -> None:
        self.classifier.save(folder)
        documents = np.array([self.cider.documents])
        arrays = {"hashes": self.cider.grams, "counts": self.cider.counts, "documents": documents}
        write_arrays(folder / NGRAMS, arrays)
        if self.neighbours:
            self.neighbours.save(folder / NEIGHBOURS)

    @classmethod
    def load(cls, folder: Path, with_neighbours: bool = False) -> "Ranker":
        cider, names = CiderD(), ("hashes", "counts", "documents")
        cider.grams, cider.counts, documents = read_arrays(folder / NGRAMS, names)
        cider.documents = int(documents[0])
        neighbours = Neighbours.load(folder / NEIGHBOURS) if with_neighbours else None
        return cls(cider, StyleClassifier.load(folder), neighbours)


class ConsensusReranker(Reranker):
    """Gathers a batch's evidence and candidates (the beam, samples, continuations) for a ranker."""

    def __init__(self, batch: WritingBatch, ranker: Ranker) -> None:
        super().__init__(batch)
        assert batch.settings.ranking
        self.ranker, self.settings = ranker, batch.settings.ranking
        self.factual = self._factual_candidates()
        self.evidence = self._evidence()

    def best(self) -> list[str]:
        batch, settings, best = self.batch, self.settings, []
        seeds = batch.seeds if settings.samples else [None] * len(batch.seeds)
        samples = self.sample(batch.sampler(settings.temperature), seeds, settings.samples)
        for row, continuations in enumerate(self._continuations()):
            candidates = batch.beams[row] + samples[row] + continuations
            scores = self.scores(row, candidates, len(continuations.texts))
            best.append(candidates.best_first(scores)[0])
        return best

    def scores(self, row: int, candidates: Candidates, continuations: int = 0) -> Scores:
        style, evidence = self.batch.requests[row].style, self.evidence[row]
        texts, fluency = candidates.texts, candidates.fluency
        terms = self.ranker.scores(texts, fluency, style, evidence, continuations)
        return terms.total(self.settings)

    def sample(self, sampler: Sampler, seeds: Sequence[str | None], size: int) -> list[Candidates]:
        """All sampling passes through here, so that a search for weights can cache it."""
        return sample_candidates(sampler, seeds, size)

    def _factual_candidates(self) -> list[Candidates]:
        batch, settings = self.batch, self.settings
        if not (batch.has_factual and (settings.plain or settings.stems)):
            return [NO_CANDIDATES] * len(batch.seeds)
        size = settings.plain_samples or max(1, round(FACTUAL_SHARE * settings.samples))
        seeds = [key_of(seed, FACTUAL) for seed in batch.seeds]
        return self.sample(batch.sampler(settings.temperature, batch.factual), seeds, size)

    def _evidence(self) -> list[Evidence]:
        """Only SACO's decoders have a `source`, and only those with a word prior have `matches`."""
        decoder, neighbours = self.batch.styled, self.ranker.neighbours
        found = [Evidence(candidates.texts) for candidates in self.factual]
        if (matches := getattr(decoder, "matches", None)) is not None:
            words = decoder.vocabulary.tokens
            for row, excess in enumerate(matches.cpu().numpy() - MIN_MATCH):
                fitting = {words[i]: float(excess[i]) for i in np.flatnonzero(excess > 0)}
                found[row] = replace(found[row], matches=fitting)
        if neighbours and (source := getattr(decoder, "source", None)):
            for row, photo in enumerate(photo_vectors(source.grids, source.settings)[source.rows]):
                found[row] = replace(found[row], expected=neighbours.expected(photo))
        return found

    def _continuations(self) -> list[Candidates]:
        """Each stylized request's best factual candidates, carried on in its style."""
        batch, settings = self.batch, self.settings
        if not (settings.stems and batch.has_factual):
            return [NO_CANDIDATES] * len(batch.seeds)
        prefixes: list[Prefix] = []
        seeds: list[str | None] = [None] * len(batch.seeds)
        for row, (factual, evidence) in enumerate(zip(self.factual, self.evidence, strict=True)):
            if batch.requests[row].style != FACTUAL:
                terms = self.ranker.scores(factual.texts, factual.fluency, FACTUAL, evidence)
                best = best_prefixes(factual, terms.as_prefix(settings), settings.stems)
                prefixes += best * settings.grafts
                seeds[row] = key_of(batch.seeds[row], "grafts")
        max_words = batch.settings.max_words
        sampler = ContinuationSampler(batch.decoder, max_words, settings.temperature, prefixes)
        return self.sample(sampler, seeds, settings.stems * settings.grafts)
