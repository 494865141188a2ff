"""Choosing among a photo's candidate captions, with nothing but what the training data tell.

A candidate's merit is its CIDEr against the other candidates (minimum Bayes risk decoding: what
many of them say is likely to be true), plus terms for its style, a fresh, whole ending, fluency,
and what else the model knows of the photo.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from stylecap.config import RankingSettings
from stylecap.eval.cider import AT_ONCE, CiderD, Hashes, Tokens, length_penalty
from stylecap.store.arrays import read_arrays, write_arrays
from stylecap.store.cache import fixed_subset
from stylecap.store.grids import Grids, photo_vectors
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.classifier import StyleClassifier
from stylecap.text.corpus import sentences_by_style
from stylecap.text.vocabulary import END
from stylecap.text.words import scored_words, split_words

# What people wrote about the training photos that look like this one.
#
# CIDEr is nearly a dot product of two sentences' n-gram vectors, so a caption's expected CIDEr is its
# product with the vector that is expected of the photo. Kernel ridge regression over the nearest
# training photos predicts that vector. It errs in other ways than a decoder does.


MOST_PHOTOS = 20_000  # that a model keeps
NEAREST = 1024
SHARPNESS = 2.0  # of the kernel, exp(SHARPNESS * (cosine - 1))
RIDGE = 0.5
READ_AT_ONCE = 256  # grids

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Neighbours:
    centre: Floats  # the photos' mean
    photos: Floats  # [photos, width]: unit vectors from the centre, to float16's precision
    grams: Hashes  # ascending: the n-grams that two or more photos' captions hold
    said: csr_array  # [photos, grams]: the mean of its captions' unit vectors

    @classmethod
    def fit(cls, captions: Sequence[Caption], grids: Grids, cider: CiderD) -> "Neighbours":
        texts = defaultdict(list)
        for caption in captions:
            if caption.split == "train" and caption.image:
                texts[caption.image].append(caption.text)
        names = fixed_subset(texts, MOST_PHOTOS)
        batches = (names[i : i + READ_AT_ONCE] for i in range(0, len(names), READ_AT_ONCE))
        vectors = np.concatenate([photo_vectors(grids.read(b), grids.settings) for b in batches])
        centre = vectors.mean(axis=0)
        photos = _units(vectors - centre).astype(np.float16).astype(np.float32)
        return cls(centre, photos, *_said([texts[name] for name in names], cider))

    def expected(self, photo: Floats) -> Floats:
        """The weight that a caption of the photo with this vector has for each n-gram."""
        cosines = self.photos @ _units(photo - self.centre)
        nearest = np.sort(np.argsort(-cosines, kind="stable")[:NEAREST])
        near = self.photos[nearest]
        among = _kernel(near @ near.T) + RIDGE * np.eye(len(near), dtype=np.float32)
        return np.linalg.solve(among, _kernel(cosines[nearest])) @ self.said[nearest]

    def overlap(
        self, candidates: Sequence[Tokens], expected: Floats, cider: CiderD
    ) -> NDArray[np.float64]:
        """Each candidate's expected CIDEr, from about 0 to 10, before any penalty for length."""
        grams, sentence, weights = cider.unit_vectors(candidates)
        places = self.grams.searchsorted(grams)
        known = places < len(self.grams)
        known[known] = self.grams[places[known]] == grams[known]
        products = weights[known] * expected[places[known]]
        return np.bincount(sentence[known], products, len(candidates)).astype(np.float64)

    def save(self, path: Path) -> None:
        said = {"weights": self.said.data, "columns": self.said.indices, "starts": self.said.indptr}
        photos = self.photos.astype(np.float16)
        write_arrays(path, {"centre": self.centre, "photos": photos, "hashes": self.grams, **said})

    @classmethod
    def load(cls, path: Path) -> "Neighbours":
        names = "centre", "photos", "hashes", "weights", "columns", "starts"
        centre, photos, grams, *said = read_arrays(path, names)
        matrix = csr_array(tuple(said), shape=(len(photos), len(grams)))
        return cls(centre, photos.astype(np.float32), grams, matrix)


def _said(texts: Sequence[Sequence[str]], cider: CiderD) -> tuple[Hashes, csr_array]:
    counts, sentences = np.array(list(map(len, texts))), list(chain(*texts))
    photo_of, parts = np.repeat(np.arange(len(texts)), counts), []
    for start in range(0, len(sentences), AT_ONCE):
        words = list(map(scored_words, sentences[start : start + AT_ONCE]))
        hashes, sentence, weights = cider.unit_vectors(words)
        parts.append((hashes, photo_of[start + sentence], weights))
    hashes, rows, weights = map(np.concatenate, zip(*parts, strict=True))
    grams, columns = np.unique(hashes, return_inverse=True)
    entries = (weights / counts[rows]).astype(np.float32), (rows, columns)
    said = csr_array(entries, shape=(len(texts), len(grams)))  # which sums a photo's captions
    shared = np.flatnonzero(np.bincount(said.indices, minlength=len(grams)) > 1)
    return grams[shared], said[:, shared]


def _units(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)


def _kernel(cosines: Floats) -> Floats:
    return np.exp(SHARPNESS * (cosines - 1))


NGRAMS, NEIGHBOURS = "ngrams.safetensors", "neighbours.safetensors"

Figures = NDArray[np.float64]


@dataclass(frozen=True)
class Evidence:
    """What a model knows of a photo, beside its candidates."""

    plain: Sequence[str] = ()  # factual captions that it drew
    matches: Mapping[str, float] = field(default_factory=dict)  # the words that fit, by how much
    expected: Floats | None = None  # what the captions of similar training photos say


class CandidateScores(NamedTuple):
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
    ) -> CandidateScores:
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
        return CandidateScores(self._agreement(closed, free), *wording, *content)

    def _agreement(self, words: Sequence[Tokens], free: int) -> Figures:
        if free < 2:
            return np.zeros(len(words))
        voters = words[:free]
        references = [voters] * len(words) + [[each] for each in voters]
        scores = self.cider.scores([*words, *voters], references)
        of_voters, of_grafts, with_itself = np.split(scores, [free, len(words)])
        return np.r_[(free * of_voters - with_itself) / (free - 1), of_grafts]

    def _expected(self, words: Sequence[Tokens], free: int, seen: Evidence) -> Figures:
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
