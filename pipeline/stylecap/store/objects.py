"""`objects.h5`: each photo's tags, scores and boxes, and its region features if there are any."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylecap.errors import InputError
from stylecap.store.hdf5 import PhotoFile, create_file

FORMAT, VERSION = "objects", 1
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
    """Each photo's row has `most` slots; `counts` and `region_counts` say how many are filled."""
    import h5py

    with create_file(path, FORMAT, VERSION, ids, settings) as file:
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
        super().__init__(path, FORMAT, VERSION)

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
        """Region features [photos, most, width], and how many of each photo's are not padding."""
        if "regions" not in self.file:
            raise InputError(self.path, "holds no regions: set `objects.backend: faster_rcnn`")
        rows = [self.row(photo) for photo in photos]
        features, counts = self.file["regions"], self.file["region_counts"]
        return np.stack([features[r] for r in rows]), np.array([counts[r] for r in rows])
