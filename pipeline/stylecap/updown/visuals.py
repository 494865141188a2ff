"""What Up-Down looks at: a photo's regions where the detector gives them, or else its grid."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylecap.store.grids import Grids
from stylecap.store.objects import Objects
from stylecap.updown.settings import Reads


class Seen(NamedTuple):
    vectors: NDArray[np.float16]  # [photos, K, width]
    counts: NDArray[np.int32]  # [photos]: how many of the K are real


def whole(vectors: NDArray[np.float16]) -> Seen:
    return Seen(vectors, np.full(len(vectors), vectors.shape[1], np.int32))


class Visuals:
    def __init__(self, folder: Path, reads: Reads) -> None:
        """`folder` is the output of the stage that `reads` names."""
        self.file = (
            Grids(folder / "grid.h5") if reads == "features" else Objects(folder / "objects.h5")
        )
        self.source = {"reads": reads, "settings": self.file.settings}
        self.width: int = self.read(self.file.ids[:1]).vectors.shape[2]

    def read(self, photos: Sequence[str], crop_seed: int | None = None) -> Seen:
        if isinstance(self.file, Grids):
            return whole(self.file.read(photos, crop_seed))
        return Seen(*self.file.regions(photos))
