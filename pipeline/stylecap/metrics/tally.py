"""A corpus as a row of statistics for each caption, and the figures that their sums give.

A resampled corpus is then a weighted sum of rows, which is all that intervals and tests need.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from stylecap.errors import UnavailableError
from stylecap.metrics.settings import METRICS, Metric

UNAVAILABLE = "unavailable: "  # and then the reason, in place of a figure

FIGURES: dict[Metric, tuple[str, ...]] = {metric: (metric,) for metric in METRICS} | {
    "bleu": ("bleu1", "bleu2", "bleu3", "bleu4"),
    "ppl": ("ppl", "oov"),
}


@dataclass
class Tally:
    photos: list[str]  # of each caption; a photo has several in a pooled corpus
    statistics: dict[Metric, np.ndarray] = field(default_factory=dict)  # [captions, columns]
    unavailable: dict[Metric, str] = field(default_factory=dict)  # why a metric has none

    def scores(self) -> dict[str, float | str]:
        """Each figure, or the reason why there is none."""
        scores: dict[str, float | str] = {}
        for metric in METRICS:
            if metric in self.statistics:
                found = figures(metric, self.statistics[metric].sum(axis=0, dtype=float))
                scores |= {name: float(value) for name, value in found.items()}
            elif metric in self.unavailable:
                scores |= dict.fromkeys(FIGURES[metric], UNAVAILABLE + self.unavailable[metric])
        return scores

    def by_photo(self) -> dict[Metric, np.ndarray]:
        """The sums over each photo's captions, [photos, columns], in the order of their names."""
        names, rows = np.unique(self.photos, return_inverse=True)
        sums = {m: np.zeros((len(names), s.shape[1])) for m, s in self.statistics.items()}
        for metric, statistics in self.statistics.items():
            np.add.at(sums[metric], rows, statistics)
        return sums


@contextmanager
def attempt(tallies: Mapping[str, Tally], *metrics: Metric) -> Iterator[None]:
    """If the block finds a back end unavailable, the tallies note why they lack the metrics."""
    try:
        yield
    except UnavailableError as error:
        for tally in tallies.values():
            tally.unavailable |= dict.fromkeys(metrics, str(error))


def averaged(scores: np.ndarray) -> np.ndarray:
    """The statistics of a metric that is the mean of its captions' scores."""
    return np.column_stack([scores, np.ones(len(scores))])


def figures(metric: Metric, sums: np.ndarray) -> dict[str, np.ndarray]:
    """From summed statistics, [..., columns]. All but the perplexity are x100."""
    values = _FORMULAS.get(metric, _mean)(*np.moveaxis(sums, -1, 0))
    return dict(zip(FIGURES[metric], values, strict=True))


def _mean(total: np.ndarray, count: np.ndarray) -> list[np.ndarray]:
    return [100 * total / count]


def _bleu(reference_length: np.ndarray, *counts: np.ndarray) -> list[np.ndarray]:
    """`counts` are the n-grams written, for n of 1 to 4, and then those that matched."""
    tiny, small = 1e-15, 1e-9  # coco-caption's guards against 0 / 0
    written, matched = np.array(counts[:4]), np.array(counts[4:])
    products = np.cumprod((matched + tiny) / (written + small), axis=0)
    brevity = np.exp(np.minimum(0, 1 - (reference_length + small) / (written[0] + tiny)))
    return [100 * brevity * product ** (1 / n) for n, product in enumerate(products, start=1)]


def _meteor(*columns: np.ndarray) -> list[np.ndarray]:
    """METEOR 1.5 with its English parameters (Denkowski and Lavie 2014)."""
    alpha, beta, gamma = 0.85, 0.2, 0.6
    length, reference_length, matched, reference_matched, chunks, aligned = columns
    precision, recall = _ratio(matched, length), _ratio(reference_matched, reference_length)
    mean = _ratio(precision * recall, alpha * precision + (1 - alpha) * recall)
    return [100 * mean * (1 - gamma * _ratio(chunks, aligned) ** beta)]


def _perplexity(
    log_probability: np.ndarray, sentences: np.ndarray, words: np.ndarray, unknown: np.ndarray
) -> list[np.ndarray]:
    """As SRILM: each sentence's end counts as a word, and unknown words are left out."""
    return [10 ** (-log_probability / (words - unknown + sentences)), 100 * _ratio(unknown, words)]


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """0 where there is nothing to divide by, since the part is then 0 too."""
    return part / np.where(whole == 0, 1, whole)


_FORMULAS: dict[Metric, Callable[..., list[np.ndarray]]] = {
    "bleu": _bleu,
    "meteor": _meteor,
    "ppl": _perplexity,
}
