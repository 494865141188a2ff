"""The order of an epoch, and its mix of factual and stylized examples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stylecap.store.manifest import FACTUAL, Caption
from stylecap.store.results import Request
from stylecap.training.references import CiderValidation

Rows = NDArray[np.int64]


def mixed_batches(
    examples: Sequence[Request], factual_share: float | None, size: int, rng: np.random.Generator
) -> list[Rows]:
    """Every stylized example once, and factual ones up to their share (None: all).

    A photo's examples stay together, so that a batch reads and projects each photo once.
    """
    is_factual = np.array([style == FACTUAL for _, style in examples])
    factual, stylized = rng.permutation(np.flatnonzero(is_factual)), np.flatnonzero(~is_factual)
    if factual_share is not None and len(factual) and len(stylized):
        factual = factual[: round(len(stylized) * factual_share / (1 - factual_share))]
    rows = np.concatenate([stylized, factual])
    names, photos = np.unique([photo for photo, _ in examples], return_inverse=True)
    rows = rows[rng.permutation(len(names))[photos[rows]].argsort(kind="stable")]
    return np.split(rows, range(size, len(rows), size))


def stylized_validation(
    captions: Sequence[Caption], styles: Sequence[str], size: int
) -> CiderValidation:
    """Checkpoints are chosen on the stylized captions, if validation photos have any."""
    validated = {c.style for c in captions if c.split == "val" and c.image} & set(styles)
    chosen = set(styles) - {FACTUAL} if validated - {FACTUAL} else set(styles)
    return CiderValidation([caption for caption in captions if caption.style in chosen], size)
