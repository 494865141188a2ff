"""Runs a network over photos, keeping each result in the cache as soon as it exists."""

import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL.Image import Image

from stylecap.errors import InputError
from stylecap.progress import bar, track
from stylecap.store.cache import Arrays, read_arrays, write_arrays
from stylecap.store.manifest import Photo
from stylecap.store.photos import decode_photo, read_photo_bytes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class View:
    """A photo as it is, or the random crop of it that a seed picks."""

    photo: Photo
    crop_seed: int | None = None

    def entry(self, folder: Path) -> Path:
        crop = "" if self.crop_seed is None else f"-{self.crop_seed:x}"
        return folder / self.photo.sha256[:2] / f"{self.photo.sha256}{crop}.npz"


def cached_results(
    views: Sequence[View],
    root: Path,
    folder: Path,
    compute: Callable[[Sequence[View], Sequence[Image]], Sequence[Arrays]],
    batch_size: int,
    label: str,
) -> Iterator[Arrays]:
    """Computes the results that `folder` lacks, and returns an iterator over all, in order."""

    def compute_and_keep(batch: Sequence[View]) -> Sequence[Arrays]:
        results = compute(batch, [_open(view.photo, root) for view in batch])
        for view, arrays in zip(batch, results, strict=True):
            write_arrays(view.entry(folder), arrays)
        return results

    distinct = {view.entry(folder): view for view in views}
    missing = [view for entry, view in distinct.items() if not entry.exists()]
    log.info("%s: %d to compute, %d in the cache", label, len(missing), len(views) - len(missing))
    with bar(label, len(missing), "photos") as shown:
        for start in range(0, len(missing), batch_size):
            shown.update(len(compute_and_keep(missing[start : start + batch_size])))
    return (
        read_arrays(view.entry(folder)) or compute_and_keep([view])[0]
        for view in track(views, f"{label}: writing", "photos")
    )


def _open(photo: Photo, root: Path) -> Image:
    path = root / photo.path
    data = read_photo_bytes(path)
    if hashlib.sha256(data).hexdigest() != photo.sha256:
        raise InputError(path, "the photo has changed since the data were prepared: rerun that")
    return decode_photo(data, path)
