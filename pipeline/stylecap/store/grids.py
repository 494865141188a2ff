"""`grid.h5`: each photo's 7x7 grid of features, and those of its random crops."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylecap.store.hdf5 import PhotoFile, create_file
from stylecap.store.manifest import Request

FORMAT, VERSION = "grid", 1
GRID_SIDE = 7

Grid = NDArray[np.float16]


class GridBatch(NamedTuple):
    photos: Sequence[str]  # all different
    cells: Grid  # [photos, 49, width]

    def rows_of(self, requests: Sequence[Request]) -> list[int]:
        rows = {photo: row for row, photo in enumerate(self.photos)}
        return [rows[request.photo] for request in requests]


def photo_vectors(grids: Grid, settings: Mapping[str, Any]) -> NDArray[np.float32]:
    """A vector for each photo: SigLIP's pooled one, which ends every cell, or the mean cell."""
    if settings["backend"] == "siglip":
        return grids[:, 0, grids.shape[2] // 2 :].astype(np.float32)
    return grids.mean(axis=1, dtype=np.float32)


def write_grids(
    path: Path,
    ids: Sequence[str],
    cropped: Sequence[bool],
    crops: int,
    grids: Iterator[Grid],
    settings: Mapping[str, Any],
) -> None:
    """`grids` yields each photo's centre crop, and after it `crops` more if it is `cropped`."""
    with create_file(path, FORMAT, VERSION, ids, settings) as file:
        crop_rows = np.where(cropped, np.cumsum(cropped) - 1, -1)
        for row, crop_row in enumerate(crop_rows):
            centre = next(grids)  # [49, width]
            if row == 0:
                file.create_dataset("grid", (len(ids), *centre.shape), np.float16)
            if row == 0 and crops:
                file.create_dataset("crop_rows", data=crop_rows)
                file.create_dataset("crops", (sum(cropped), crops, *centre.shape), np.float16)
            file["grid"][row] = centre
            for crop in range(crops if crop_row >= 0 else 0):
                file["crops"][crop_row, crop] = next(grids)


class Grids(PhotoFile):
    """Reads grids from disk as they are asked for, so memory does not grow with the data."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, FORMAT, VERSION)
        self._centres = self.file["grid"]
        self._crop_rows = self.file["crop_rows"][:] if "crops" in self.file else None
        self.width: int = self._centres.shape[2]

    def read(self, photos: Sequence[str], crop_seed: int | None = None) -> Grid:
        """Centre crops [photos, 49, width]; with a seed, one of each photo's stored crops.

        Which one depends on the seed and the photo alone, however a batch is divided.
        """
        grids = np.empty((len(photos), *self._centres.shape[1:]), np.float16)
        for i, row in enumerate(map(self.row, photos)):
            if crop_seed is not None and self._crop_rows is not None and self._crop_rows[row] >= 0:
                rng = np.random.default_rng([crop_seed, row])
                crop = int(rng.integers(-1, self.file["crops"].shape[1]))  # -1 is the centre
                if crop >= 0:
                    grids[i] = self.file["crops"][self._crop_rows[row], crop]
                    continue
            grids[i] = self._centres[row]
        return grids

    def of(self, requests: Sequence[Request], crop_seed: int | None = None) -> GridBatch:
        """The grid of each distinct photo that is asked for."""
        photos = list(dict.fromkeys(request.photo for request in requests))
        return GridBatch(photos, self.read(photos, crop_seed))
