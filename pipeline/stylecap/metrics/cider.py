"""CIDEr-D (Vedantam et al. 2015) with fixed document frequencies, for use as a reward.

The scores are pycocoevalcap's. That library counts document frequencies in the batch that it is
handed; here they are counted once, and the vectors of references are kept between calls.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

ORDERS = 4
SIGMA = 6.0  # the width of the length penalty, in words
CACHED_REFERENCES = 40_000  # about 200 MB for captions of a dozen words

Ngram = tuple[str, ...]


class _Vector(NamedTuple):
    weights: list[dict[Ngram, float]]  # tf-idf, for each order
    norms: list[float]
    bigrams: int  # what coco-caption takes for the length


class CiderD:
    """Each item of `reference_sets` is one document: the tokenised references of one photo."""

    def __init__(self, reference_sets: Iterable[Sequence[Sequence[str]]]) -> None:
        frequency: Counter[Ngram] = Counter()
        documents = 0
        for references in reference_sets:
            documents += 1
            frequency.update(
                {gram for words in references for n in range(ORDERS) for gram in _grams(words, n)}
            )
        self._unseen_idf = math.log(max(1, documents))
        # An n-gram of one document weighs the same as an unseen one, and most are such.
        self._idf = {
            gram: self._unseen_idf - math.log(count)
            for gram, count in frequency.items()
            if count > 1
        }
        self._reference_vector = lru_cache(CACHED_REFERENCES)(self._vector)

    def scores(
        self, candidates: Sequence[Sequence[str]], references: Sequence[Sequence[Sequence[str]]]
    ) -> np.ndarray:
        """Each candidate against its own references, from 0 to 10. With no reference it gets 0."""
        scores = np.zeros(len(candidates))
        for i, (words, its_references) in enumerate(zip(candidates, references, strict=True)):
            candidate = self._vector(tuple(words))
            total = sum(
                _similarity(candidate, self._reference_vector(tuple(reference)))
                for reference in its_references
            )
            scores[i] = 10 * total / max(1, len(its_references))
        return scores

    def _vector(self, words: tuple[str, ...]) -> _Vector:
        idf, unseen = self._idf.get, self._unseen_idf
        weights = []
        for n in range(ORDERS):
            weight: dict[Ngram, float] = {}
            for gram in _grams(words, n):
                weight[gram] = weight.get(gram, 0.0) + idf(gram, unseen)
            weights.append(weight)
        norms = [math.hypot(*weight.values()) for weight in weights]
        return _Vector(weights, norms, max(0, len(words) - 1))


def _grams(words: Sequence[str], extra: int) -> Iterator[Ngram]:
    """The n-grams of `1 + extra` words."""
    return zip(*[words[start:] for start in range(extra + 1)], strict=False)


def _similarity(candidate: _Vector, reference: _Vector) -> float:
    """The clipped cosine, averaged over the orders, times the Gaussian length penalty."""
    total = 0.0
    for n in range(ORDERS):
        ours, theirs = candidate.weights[n], reference.weights[n]
        overlap = sum(
            min(w, theirs[gram]) * theirs[gram] for gram, w in ours.items() if gram in theirs
        )
        if overlap:
            total += overlap / (candidate.norms[n] * reference.norms[n])
    return (
        total / ORDERS * math.exp(-((candidate.bigrams - reference.bigrams) ** 2) / (2 * SIGMA**2))
    )
