"""Choosing among a photo's candidate captions, with nothing but what the training data tell.

A candidate's merit is its CIDEr against the other candidates (minimum Bayes risk decoding: what
many of them say is likely to be true), plus terms for its style, a fresh, whole ending, fluency,
and what else the model knows of the photo.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylecap.decoding.neighbours import Floats, Neighbours
from stylecap.decoding.settings import RankingSettings
from stylecap.metrics.cider import CiderD, Words, length_penalty
from stylecap.store.arrays import read_arrays, write_arrays
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.classifier import StyleClassifier
from stylecap.text.corpus import sentences_by_style
from stylecap.text.vocabulary import END
from stylecap.text.words import scored_words, split_words

NGRAMS, NEIGHBOURS = "ngrams.safetensors", "neighbours.safetensors"

Figures = NDArray[np.float64]


@dataclass(frozen=True)
class Evidence:
    """What a model knows of a photo, beside its candidates."""

    plain: Sequence[str] = ()  # factual captions that it drew
    matches: Mapping[str, float] = field(default_factory=dict)  # the words that fit, by how much
    expected: Floats | None = None  # what the captions of similar training photos say


class Merits(NamedTuple):
    """Of each candidate. Higher is better."""

    agreement: Figures
    style: Figures  # the log-probability that it reads as its style, and not as the nearest rival
    variety: Figures  # less the log of how many training sentences end in its last three words
    fluency: Figures  # its tokens' mean log-probability
    closure: Figures  # the log of the share of its last word's uses that end a training sentence
    plain: Figures  # its CIDEr against the photo's factual captions
    match: Figures  # the sum of its different words' matches with the photo
    neighbours: Figures  # the CIDEr that similar training photos' captions predict for it

    def total(self, weights: RankingSettings) -> Figures:
        style, variety = weights.style * self.style, weights.variety * self.variety
        wording = weights.fluency * self.fluency + weights.closure * self.closure
        return self._content(weights) + style + variety + wording

    def as_stem(self, weights: RankingSettings) -> Figures:
        """Of a caption that is to go on, so that neither its style nor its ending matters."""
        return self._content(weights) + weights.fluency * self.fluency

    def _content(self, weights: RankingSettings) -> Figures:
        own = self.agreement + weights.plain * self.plain + weights.match * self.match
        return own + weights.neighbours * self.neighbours


class Ranker:
    def __init__(
        self, cider: CiderD, classifier: StyleClassifier, neighbours: Neighbours | None = None
    ) -> None:
        self.cider, self.classifier, self.neighbours = cider, classifier, neighbours

    @classmethod
    def fit(
        cls, captions: Sequence[Caption], classifier: StyleClassifier, grids: Grids | None = None
    ) -> "Ranker":
        """Each training sentence is a document by itself: without `grids`, no pairing is seen."""
        styles = sentences_by_style(captions, "train")
        if len(styles) > 1:
            styles.pop(FACTUAL, None)
        cider = CiderD([[*words, END]] for text in styles.values() for words in text)
        return cls(cider, classifier, Neighbours.fit(captions, grids, cider) if grids else None)

    def merits(
        self, texts: Sequence[str], fluency: Figures, style: str, seen: Evidence, grafted: int = 0
    ) -> Merits:
        """The last `grafted` texts were not drawn freely, so no other is measured against them."""
        words = list(map(scored_words, texts))
        closed, count, free = [[*each, END] for each in words], len(texts), len(texts) - grafted
        stock = self.cider.frequency(closed)
        ends, uses = (self.cider.frequency([own[-2:stop] for own in closed]) for stop in (None, -1))
        closure = np.log(np.minimum(1, ends / uses))
        plain = self.cider.scores(words, [list(map(scored_words, seen.plain))] * count)
        match = [sum(seen.matches.get(w, 0) for w in dict.fromkeys(split_words(t))) for t in texts]
        wording = self.classifier.log_lead(words, style), -np.log(stock), fluency, closure
        content = plain, np.array(match, float), self._expected(words, free, seen)
        return Merits(self._agreement(closed, free), *wording, *content)

    def _agreement(self, words: Sequence[Words], free: int) -> Figures:
        if free < 2:
            return np.zeros(len(words))
        voters = words[:free]
        references = [voters] * len(words) + [[each] for each in voters]
        scores = self.cider.scores([*words, *voters], references)
        of_voters, of_grafts, with_itself = np.split(scores, [free, len(words)])
        return np.r_[(free * of_voters - with_itself) / (free - 1), of_grafts]

    def _expected(self, words: Sequence[Words], free: int, seen: Evidence) -> Figures:
        """The freely drawn captions stand in for the references' lengths."""
        if self.neighbours is None or seen.expected is None:
            return np.zeros(len(words))
        lengths = np.array(list(map(len, words)))
        penalty = length_penalty(lengths[:, None] - lengths[:free]).mean(axis=1)
        return penalty * self.neighbours.overlap(words, seen.expected, self.cider)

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
