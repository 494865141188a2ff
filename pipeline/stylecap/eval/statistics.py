"""Scores, bootstrap intervals and paired tests, from a row of statistics for each caption.

Each metric is a function of its rows' sums (they are sufficient statistics). A resampled corpus is
therefore a weighted sum of rows, and no caption has to be measured again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stylecap.config import METRICS, Metric
from stylecap.errors import UnavailableError

UNAVAILABLE = "unavailable: "  # and then the reason, in place of a figure

# The names of the scores that each metric gives.
FIGURES: dict[Metric, tuple[str, ...]] = {metric: (metric,) for metric in METRICS} | {
    "bleu": ("bleu1", "bleu2", "bleu3", "bleu4"),
    "ppl": ("ppl", "oov"),
}

RESAMPLES = 10_000
AT_ONCE = 250  # resamples
SEED = 0
CONFIDENCE = 95  # per cent

Interval = tuple[float, float]


@dataclass
class CaptionStatistics:
    """For each metric, a row of statistics for each caption of a corpus."""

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
def unless_unavailable(
    per_caption: Mapping[str, CaptionStatistics], *metrics: Metric
) -> Iterator[None]:
    """If the block raises UnavailableError, records it as the reason for each metric."""
    try:
        yield
    except UnavailableError as error:
        for measured in per_caption.values():
            measured.unavailable |= dict.fromkeys(metrics, str(error))


def averaged(scores: np.ndarray) -> np.ndarray:
    """The statistics of a metric that is the mean of its captions' scores."""
    return np.column_stack([scores, np.ones(len(scores))])


# From sums to scores.


def figures(metric: Metric, sums: np.ndarray) -> dict[str, np.ndarray]:
    """A metric's scores from its summed statistics, [..., columns]. All but perplexity are x100."""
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
    """The quotient, or 0 where `whole` is 0, since `part` is then 0 too."""
    return part / np.where(whole == 0, 1, whole)


_FORMULAS: dict[Metric, Callable[..., list[np.ndarray]]] = {
    "bleu": _bleu,
    "meteor": _meteor,
    "ppl": _perplexity,
}


# Intervals and the paired test. Both draw whole photos, so a photo's captions stay together.


class PairedTest(NamedTuple):
    interval: Interval  # of the difference
    p: float


def intervals(measured: CaptionStatistics) -> dict[str, Interval]:
    """Each figure's percentile interval. One photo gives none."""
    photos = len(set(measured.photos))
    if photos < 2:
        return {}
    return {
        name: _percentile_interval(samples)
        for name, samples in _bootstrap(measured.by_photo(), photos).items()
    }


def paired(first: CaptionStatistics, second: CaptionStatistics) -> dict[str, PairedTest]:
    """For each figure that both have: `second` less `first`, which must be of the same photos.

    The interval is from the bootstrap, with the same draws for both. `p` is two-sided, from
    approximate randomization (Riezler and Maxwell 2005): were the two alike, swapping their
    captions of some photos would as often as not give a larger difference.
    """
    photos = len(set(first.photos))
    if photos < 2:
        return {}
    ours, theirs = first.by_photo(), second.by_photo()
    shared = [metric for metric in ours if metric in theirs]
    moved = {metric: theirs[metric] - ours[metric] for metric in shared}

    def gaps(metric: Metric, shift: np.ndarray | float) -> dict[str, np.ndarray]:
        one = figures(metric, ours[metric].sum(axis=0) + shift)
        other = figures(metric, theirs[metric].sum(axis=0) - shift)
        return {name: abs(other[name] - one[name]) for name in one}

    observed = {name: gap for metric in shared for name, gap in gaps(metric, 0).items()}
    as_large = dict.fromkeys(observed, 0)
    for swapped in _draws(photos, below=2):
        for metric in shared:
            for name, gap in gaps(metric, swapped @ moved[metric]).items():
                as_large[name] += int((gap >= observed[name] - 1e-9).sum())

    one, other = _bootstrap(ours, photos), _bootstrap(theirs, photos)
    return {
        name: PairedTest(
            _percentile_interval(other[name] - one[name]), (count + 1) / (RESAMPLES + 1)
        )
        for name, count in as_large.items()
    }


def _bootstrap(sums: Mapping[Metric, np.ndarray], photos: int) -> dict[str, np.ndarray]:
    """Each figure of each resampled corpus. The draws depend on the number of photos alone."""
    totals = defaultdict(list)
    for draws in _draws(photos, below=photos):
        draws += photos * np.arange(AT_ONCE)[:, None]  # so that one count serves every resample
        times = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
        for metric, rows in sums.items():
            totals[metric].append(times @ rows)
    return {
        name: samples
        for metric, parts in totals.items()
        for name, samples in figures(metric, np.concatenate(parts)).items()
    }


def _draws(photos: int, below: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(SEED)
    for _ in range(RESAMPLES // AT_ONCE):
        yield rng.integers(below, size=(AT_ONCE, photos))


def _percentile_interval(samples: np.ndarray) -> Interval:
    low, high = np.percentile(samples, [50 - CONFIDENCE / 2, 50 + CONFIDENCE / 2])
    return float(low), float(high)
