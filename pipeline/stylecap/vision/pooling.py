"""What a network makes of a clip's frames, pooled into what it makes of one photo.

This file's source is part of the cache's key for clips, so it holds nothing else.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from PIL.Image import Image

from stylecap.store.cache import Arrays
from stylecap.store.grids import Grid
from stylecap.store.media import Frames

if TYPE_CHECKING:
    from stylecap.vision.backbone import Backbone


def pooled_grids(
    backbone: "Backbone", media: Sequence[Frames], crop_seeds: Sequence[int | None] = ()
) -> Grid:
    """Each cell's mean over the frames: [media, 49, width]."""
    seeded = zip(media, crop_seeds or [None] * len(media), strict=True)
    grids = backbone([backbone.crop(frame, seed) for frames, seed in seeded for frame in frames])
    each = np.split(grids, np.cumsum([len(frames) for frames in media[:-1]], dtype=int))
    return np.stack([own.mean(axis=0, dtype=np.float32) for own in each]).astype(np.float16)


def pooled_detections(
    detect: Callable[[Sequence[Image]], list[Arrays]], media: Sequence[Frames], most: int
) -> list[Arrays]:
    """The `most` best detections of each photo, or of all of each clip's frames."""
    found = iter(detect([frame for frames in media for frame in frames]))
    return [_merged(list(islice(found, len(frames))), most) for frames in media]


def _merged(frames: Sequence[Arrays], most: int) -> Arrays:
    """A class's objects come from the frame that shows it best, so none is counted twice.

    Region features are those of the middle frame.
    """
    if len(frames) == 1:
        return frames[0]
    found = {key: np.concatenate([f[key] for f in frames]) for key in ("tags", "scores", "boxes")}
    frame = np.repeat(range(len(frames)), [len(each["tags"]) for each in frames])
    order = np.argsort(-found["scores"], kind="stable")
    best = {found["tags"][row]: frame[row] for row in order[::-1]}
    kept = [row for row in order if frame[row] == best[found["tags"][row]]][:most]
    return frames[len(frames) // 2] | {key: values[kept] for key, values in found.items()}
