"""What the HDF5 artifacts share: a stamp, the photos' ids, and reading by id."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylecap.errors import InputError
from stylecap.store.files import atomic, check_stamp, stamp
from stylecap.store.manifest import Request

if TYPE_CHECKING:
    import h5py


@contextmanager
def create_file(
    path: Path, kind: str, version: int, ids: Sequence[str], settings: Mapping[str, Any]
) -> Iterator["h5py.File"]:
    import h5py

    # Through a Python file, a full disk is a plain OSError, and HDF5 is left able to close.
    with atomic(path) as scratch, scratch.open("w+b") as raw, h5py.File(raw, "w") as file:
        file.attrs.update(stamp(kind, version) | {"settings": json.dumps(settings)})
        file.create_dataset("ids", data=list(ids), shape=len(ids), dtype=h5py.string_dtype())
        yield file


def _open(path: Path) -> "h5py.File":
    """Some network mounts refuse locks, which a file that is only ever replaced does not need.

    The default comes first, since HDF5 will not open one file in both ways in one process.
    """
    import h5py

    try:
        return h5py.File(path, "r")
    except OSError:
        return h5py.File(path, "r", locking=False)


class PhotoFile:
    """An open HDF5 artifact with one row for each photo. Open it after a fork, never before."""

    def __init__(self, path: Path, kind: str, version: int) -> None:
        try:
            self.file = _open(path)
        except PermissionError as error:
            raise InputError(path, "no permission to read it") from error
        except OSError as error:
            cause = "not a whole HDF5 file" if path.exists() else "no such file"
            raise InputError(path, cause) from error
        try:
            check_stamp(path, self.file.attrs, kind, version)
            self.settings: dict[str, Any] = json.loads(self.file.attrs["settings"])
            self.ids: list[str] = self.file["ids"].asstr()[:].tolist()
        except (OSError, KeyError, RuntimeError, ValueError) as error:
            raise InputError(path, "not a whole HDF5 file") from error
        self.path = path
        self._rows = {photo: row for row, photo in enumerate(self.ids)}

    def __contains__(self, photo: str) -> bool:
        return photo in self._rows

    def row(self, photo: str) -> int:
        if photo not in self._rows:
            raise InputError(self.path, f"holds nothing for the photo `{photo}`")
        return self._rows[photo]


# `grid.h5`: each photo's 7x7 grid of features, and those of its random crops.


GRID_FORMAT, VERSION = "grid", 1
GRID_SIDE = 7

Grid = NDArray[np.float16]


class GridBatch(NamedTuple):
    photos: Sequence[str]  # all different
    cells: Grid  # [photos, 49, width]

    def rows_of(self, requests: Sequence[Request]) -> list[int]:
        rows = {photo: row for row, photo in enumerate(self.photos)}
        return [rows[request.photo] for request in requests]


def photo_vectors(grids: Grid, settings: Mapping[str, Any]) -> NDArray[np.float32]:
    """One for each photo: SigLIP's pooled vector, which ends every cell, or else the mean cell."""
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
    with create_file(path, GRID_FORMAT, VERSION, ids, settings) as file:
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
        super().__init__(path, GRID_FORMAT, VERSION)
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


# `objects.h5`: each photo's tags, scores and boxes, and its region features if there are any.


OBJECTS_FORMAT, VERSION = "objects", 1
ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Detections:
    tags: list[str]  # the most confident first
    scores: NDArray[np.float32]  # [objects]
    boxes: NDArray[np.float32]  # [objects, 4]: left, top, right, bottom, in the photo's pixels
    regions: NDArray[np.float16] | None = None  # [regions, width]; not tied to the tags


def write_objects(
    path: Path,
    ids: Sequence[str],
    detections: Iterable[Detections],
    most: int,
    settings: Mapping[str, Any],
) -> None:
    """Each photo gets `most` places; `counts` and `region_counts` say how many are filled."""
    import h5py

    with create_file(path, OBJECTS_FORMAT, VERSION, ids, settings) as file:
        counts = file.create_dataset("counts", len(ids), np.int32)
        tags = file.create_dataset("tags", (len(ids), most), h5py.string_dtype())
        scores = file.create_dataset("scores", (len(ids), most), np.float32)
        boxes = file.create_dataset("boxes", (len(ids), most, 4), np.float32)
        for row, found in enumerate(detections):
            counts[row] = count = len(found.tags)
            tags[row] = found.tags + [""] * (most - count)
            scores[row, :count], boxes[row, :count] = found.scores, found.boxes
            if found.regions is not None:
                count, width = found.regions.shape
                file.require_dataset("region_counts", len(ids), np.int32)[row] = count
                regions = file.require_dataset("regions", (len(ids), most, width), np.float16)
                regions[row, :count] = found.regions


class Objects(PhotoFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, OBJECTS_FORMAT, VERSION)

    def classes(self, photos: Sequence[str]) -> list[frozenset[str]]:
        """The set of object classes in each photo."""
        tags, found = self.file["tags"].asstr(), list[frozenset[str]]()
        for start in range(0, len(self.ids), ROWS_AT_ONCE):
            found += (frozenset(row) - {""} for row in tags[start : start + ROWS_AT_ONCE])
        return [found[self.row(photo)] for photo in photos]

    def detections(self, photo: str) -> Detections:
        row = self.row(photo)
        kept = np.s_[row, : self.file["counts"][row]]
        tags = self.file["tags"].asstr()[kept].tolist()
        return Detections(tags, self.file["scores"][kept], self.file["boxes"][kept])

    def regions(self, photos: Sequence[str]) -> tuple[NDArray[np.float16], NDArray[np.int32]]:
        """Region features [photos, most, width], and how many of each photo's are real."""
        if "regions" not in self.file:
            raise InputError(self.path, "holds no regions: set `objects.backend: faster_rcnn`")
        rows = [self.row(photo) for photo in photos]
        features, counts = self.file["regions"], self.file["region_counts"]
        return np.stack([features[r] for r in rows]), np.array([counts[r] for r in rows])
