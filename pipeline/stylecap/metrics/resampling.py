"""Bootstrap intervals and a paired test. Both draw photos, so a photo's captions stay together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from stylecap.metrics.settings import Metric
from stylecap.metrics.tally import Tally, figures

RESAMPLES = 10_000
AT_ONCE = 250
SEED = 0
CONFIDENCE = 95

Interval = tuple[float, float]


class Paired(NamedTuple):
    interval: Interval  # of the difference
    p: float


def intervals(tally: Tally) -> dict[str, Interval]:
    """Each figure's percentile interval. One photo gives none."""
    photos = len(set(tally.photos))
    if photos < 2:
        return {}
    return {name: _middle(drawn) for name, drawn in _bootstrap(tally.by_photo(), photos).items()}


def paired(first: Tally, second: Tally) -> dict[str, Paired]:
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

    seen = {name: gap for metric in shared for name, gap in gaps(metric, 0).items()}
    as_large = dict.fromkeys(seen, 0)
    for swapped in _draws(photos, below=2):
        for metric in shared:
            for name, gap in gaps(metric, swapped @ moved[metric]).items():
                as_large[name] += int((gap >= seen[name] - 1e-9).sum())

    one, other = _bootstrap(ours, photos), _bootstrap(theirs, photos)
    return {
        name: Paired(_middle(other[name] - one[name]), (count + 1) / (RESAMPLES + 1))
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
        name: drawn
        for metric, parts in totals.items()
        for name, drawn in figures(metric, np.concatenate(parts)).items()
    }


def _draws(photos: int, below: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(SEED)
    for _ in range(RESAMPLES // AT_ONCE):
        yield rng.integers(below, size=(AT_ONCE, photos))


def _middle(drawn: np.ndarray) -> Interval:
    low, high = np.percentile(drawn, [50 - CONFIDENCE / 2, 50 + CONFIDENCE / 2])
    return float(low), float(high)
