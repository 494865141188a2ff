"""Batches of photos with styles: an epoch's order, and its mix of factual and stylized ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from stylecap.hardware import pinned
from stylecap.store.grids import GridBatch, Grids
from stylecap.store.manifest import FACTUAL, Request

Rows = NDArray[np.int64]


@dataclass(frozen=True)
class PhotoBatch:
    """Rows of a task's list of requests, each of which is a photo with a style."""

    rows: Rows
    crop_seed: int  # picks one of each photo's stored crops
    grids: GridBatch | None = None  # once they are read

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, examples: slice) -> Self:
        return replace(self, rows=self.rows[examples])

    def needed(self) -> Rows:
        """The rows whose photos a step reads."""
        return self.rows

    def read(self, requests: Sequence[Request], grids: Grids) -> GridBatch:
        return self.grids or grids.of([requests[row] for row in self.needed()], self.crop_seed)

    def loaded(self, requests: Sequence[Request], grids: Grids, device: torch.device) -> Self:
        photos, cells = self.read(requests, grids)
        return replace(self, grids=GridBatch(photos, pinned(cells, device)))


def mixed_batches(
    examples: Sequence[Request], factual_share: float | None, size: int, rng: np.random.Generator
) -> list[PhotoBatch]:
    """Holds every stylized example once, and factual ones up to their share (None: all).

    A photo's examples stay together, so that a batch reads and projects each photo once.
    """
    is_factual = np.array([style == FACTUAL for _, style in examples])
    factual, stylized = rng.permutation(np.flatnonzero(is_factual)), np.flatnonzero(~is_factual)
    if factual_share is not None and len(factual) and len(stylized):
        factual = factual[: round(len(stylized) * factual_share / (1 - factual_share))]
    rows = np.concatenate([stylized, factual])
    names, photos = np.unique([photo for photo, _ in examples], return_inverse=True)
    rows = rows[rng.permutation(len(names))[photos[rows]].argsort(kind="stable")]
    batches = np.split(rows, range(size, len(rows), size))
    return list(map(PhotoBatch, batches, rng.integers(2**32, size=len(batches)).tolist()))
