"""A difference between two arms, with an interval that covers both the seeds and the photos."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from stylecap.eval.statistics import FIGURES, figures

Sums = Mapping[str, np.ndarray]  # of one run: each measure's statistics, [photos, columns]


def scores(run: Sums) -> dict[str, float]:
    found = (_figures(measure, rows.sum(axis=0)) for measure, rows in run.items())
    return {name: float(value) for each in found for name, value in each.items()}


def difference(ours: Sequence[Sums], theirs: Sequence[Sums], figure: str) -> dict[str, Any]:
    """The mean over seeds of `ours` less `theirs`, and its 95% interval.

    The photos' variance is the jackknife's, and the seeds' is that of the paired differences. They
    are added, which errs on the wide side, with Satterthwaite's degrees of freedom.
    """
    pairs = list(zip(ours, theirs, strict=True))
    gains = np.array([scores(one)[figure] - scores(other)[figure] for one, other in pairs])
    left_out = np.mean([_without_each(a, figure) - _without_each(b, figure) for a, b in pairs], 0)
    of_photos = (len(left_out) - 1) * left_out.var()
    of_seeds = gains.var(ddof=1) / len(gains) if len(gains) > 1 else 0.0
    variance = of_photos + of_seeds
    doubt = of_photos**2 / (len(left_out) - 1) + of_seeds**2 / max(1, len(gains) - 1)
    margin = stats.t.ppf(0.975, variance**2 / doubt) * variance**0.5 if variance else 0.0
    return {"gain": gains.mean(), "interval": [gains.mean() - margin, gains.mean() + margin]}


def _without_each(run: Sums, figure: str) -> np.ndarray:
    found = (_figures(measure, rows.sum(axis=0) - rows) for measure, rows in run.items())
    return next(each[figure] for each in found if figure in each)


def _figures(measure: str, sums: np.ndarray) -> dict[str, np.ndarray]:
    """A measure that is not one of the metrics is a mean."""
    if measure in FIGURES:
        return figures(measure, sums)
    return {measure: 100 * sums[..., 0] / sums[..., 1]}
