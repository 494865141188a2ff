"""Choosing among a photo's candidate captions, with nothing but what the training text tells.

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
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from stylecap.decoding.settings import RankingSettings
from stylecap.errors import InputError
from stylecap.metrics.cider import CiderD
from stylecap.store.files import atomic
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.classifier import StyleClassifier
from stylecap.text.corpus import sentences_by_style
from stylecap.text.vocabulary import END
from stylecap.text.words import scored_words, split_words

NGRAMS = "ngrams.safetensors"

Figures = NDArray[np.float64]


@dataclass(frozen=True)
class Evidence:
    """What a model knows of a photo, beside its candidates."""

    plain: Sequence[str] = ()  # factual captions that it drew
    matches: Mapping[str, float] = field(default_factory=dict)  # the words that fit, by how much


class Merits(NamedTuple):
    """Of each candidate. Higher is better."""

    agreement: Figures
    style: Figures  # the log-probability that it reads as its style, and not as the nearest rival
    variety: Figures  # less the log of how many training sentences end in its last three words
    fluency: Figures  # its tokens' mean log-probability
    closure: Figures  # the log of the share of its last word's uses that end a training sentence
    plain: Figures  # its CIDEr against the photo's factual captions
    match: Figures  # the sum of its different words' matches with the photo

    def total(self, weights: RankingSettings) -> Figures:
        style, variety = weights.style * self.style, weights.variety * self.variety
        wording = weights.fluency * self.fluency + weights.closure * self.closure
        content = self.agreement + weights.plain * self.plain + weights.match * self.match
        return content + style + variety + wording


class Ranker:
    def __init__(self, cider: CiderD, classifier: StyleClassifier) -> None:
        self.cider, self.classifier = cider, classifier

    @classmethod
    def fit(cls, captions: Sequence[Caption], classifier: StyleClassifier) -> "Ranker":
        """Each training sentence is a document by itself, so no pairing with a photo is seen."""
        styles = sentences_by_style(captions, "train")
        if len(styles) > 1:
            styles.pop(FACTUAL, None)
        return cls(
            CiderD([[*words, END]] for text in styles.values() for words in text), classifier
        )

    def merits(self, texts: Sequence[str], fluency: Figures, style: str, seen: Evidence) -> Merits:
        words = list(map(scored_words, texts))
        closed, count = [[*each, END] for each in words], len(texts)
        with_itself = self.cider.scores(closed * 2, [closed] * count + [[each] for each in closed])
        agreement = (count * with_itself[:count] - with_itself[count:]) / max(1, count - 1)
        stock = self.cider.frequency(closed)
        ends, uses = (self.cider.frequency([own[-2:stop] for own in closed]) for stop in (None, -1))
        closure = np.log(np.minimum(1, ends / uses))
        plain = self.cider.scores(words, [list(map(scored_words, seen.plain))] * count)
        match = [sum(seen.matches.get(w, 0) for w in dict.fromkeys(split_words(t))) for t in texts]
        wording = self._style(words, style), -np.log(stock), fluency, closure
        return Merits(agreement, *wording, plain, np.array(match, float))

    def _style(self, words: Sequence[Sequence[str]], style: str) -> Figures:
        if style not in self.classifier.styles:
            return np.zeros(len(words))
        log_odds, column = self.classifier.log_odds(words), self.classifier.styles.index(style)
        lead = log_odds[:, column] - np.delete(log_odds, column, axis=1).max(axis=1)
        return -np.logaddexp(0, -lead)

    def save(self, folder: Path) -> None:
        self.classifier.save(folder)
        documents = np.array([self.cider.documents])
        arrays = {"hashes": self.cider.grams, "counts": self.cider.counts, "documents": documents}
        with atomic(folder / NGRAMS) as scratch:
            scratch.write_bytes(save(arrays))

    @classmethod
    def load(cls, folder: Path) -> "Ranker":
        cider = CiderD()
        try:
            arrays = load_file(folder / NGRAMS)
            cider.grams, cider.counts = arrays["hashes"], arrays["counts"]
            cider.documents = int(arrays["documents"][0])
        except (OSError, SafetensorError, KeyError) as error:
            raise InputError(folder / NGRAMS, f"cannot be read ({error})") from error
        return cls(cider, StyleClassifier.load(folder))
