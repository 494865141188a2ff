"""Whatever a user hands over as photos or clips, opened as the pipeline opens them."""

import io
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from PIL.Image import Image

from stylecap.data.entries import by_suffix, is_hidden, is_photo
from stylecap.errors import InputError, StylecapError
from stylecap.store.media import Frames, decode_media, open_media
from stylecap.store.photos import as_viewed

log = logging.getLogger(__name__)

PhotoSource = str | os.PathLike[str] | bytes | IO[bytes] | Image
Region = Sequence[float]  # left, top, right, bottom, in the pixels of the upright photo


def is_single(photos: object) -> bool:
    """Whether this is a single photo, and not a folder or a collection."""
    if isinstance(photos, str | os.PathLike):
        return not os.path.isdir(photos)
    return isinstance(photos, bytes | Image) or hasattr(photos, "read")


def each_photo(photos: PhotoSource | Iterable[PhotoSource]) -> Iterator[PhotoSource]:
    """Yields the photos one by one, and for a folder those in it, to any depth."""
    alone = isinstance(photos, str) or is_single(photos) or not isinstance(photos, Iterable)
    for photo in [photos] if alone else photos:  # type: ignore[union-attr]
        if not (isinstance(photo, str | os.PathLike) or is_single(photo)):
            kind = type(photo).__name__
            raise StylecapError(f"a photo is a path, bytes, a file or a PIL image, not a {kind}")
        yield from [photo] if is_single(photo) else _photos_in(Path(photo))  # type: ignore[arg-type, misc]


def name_of(photo: PhotoSource) -> Path:
    if isinstance(photo, str | os.PathLike):
        return Path(photo)
    if isinstance(photo, Image | bytes):
        return Path("<bytes>" if isinstance(photo, bytes) else "<image>")
    return Path(str(getattr(photo, "name", "<file>")))


def read_if_file(photo: PhotoSource) -> str | os.PathLike[str] | bytes | Image:
    """A file object becomes its bytes, from its start if it can go back there."""
    if isinstance(photo, str | os.PathLike | bytes | Image):
        return photo
    if isinstance(photo, io.TextIOBase):
        raise InputError(name_of(photo), 'the file is open as text: open it with "rb"')
    try:
        with suppress(AttributeError, OSError):  # a pipe or an HTTP response cannot seek
            photo.seek(0)
        return photo.read()
    except (OSError, ValueError) as error:
        raise InputError(name_of(photo), f"the file cannot be read ({error})") from error


def open_frames(
    photo: PhotoSource, region: Region | None = None, name: Path | None = None
) -> Frames:
    name, photo = name or name_of(photo), read_if_file(photo)
    crop = None if region is None else partial(_crop, region=region, name=name)
    if not isinstance(photo, Image):
        return (
            decode_media(photo, name, crop) if isinstance(photo, bytes) else open_media(name, crop)
        )
    if 0 in photo.size:
        raise InputError(name, "the photo has no pixels")
    try:
        return [crop(as_viewed(photo)) if crop else as_viewed(photo)]
    except (OSError, ValueError) as error:  # PIL reads a file only now
        raise InputError(name, f"the photo is truncated or closed ({error})") from error


def checked_region(region: Region) -> Region:
    if len(region) != 4 or not (region[0] < region[2] and region[1] < region[3]):
        raise StylecapError(
            f"a region is left, top, right, bottom in pixels, with left < right and top < bottom, "
            f"and {tuple(region)} is not"
        )
    return region


def _crop(image: Image, region: Region, name: Path) -> Image:
    """Any part of the region that lies outside the photo is left out."""
    limits = zip(region, image.size * 2, strict=True)
    left, top, right, bottom = (round(min(max(edge, 0), most)) for edge, most in limits)
    if left == right or top == bottom:
        cause = f"the region holds none of the photo's {image.width}x{image.height} pixels"
        raise InputError(name, cause)
    return image.crop((left, top, right, bottom))


def _photos_in(folder: Path) -> list[Path]:
    photos: list[Path] = []
    others: list[str] = []
    unlistable: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=unlistable.append):
        unopened = [name for name in folders if is_hidden(name) or Path(parent, name).is_symlink()]
        folders[:] = [name for name in folders if name not in unopened]
        photos += [Path(parent, name) for name in files if is_photo(name) and not is_hidden(name)]
        unopened += [name for name in files if is_hidden(name) or not is_photo(name)]
        others += [os.path.join(parent, name) for name in unopened]
    others += [error.filename for error in unlistable]
    passed = by_suffix([Path(other).relative_to(folder).as_posix() for other in others])
    if not photos:
        raise InputError(
            folder, "this folder holds no photos or clips" + f", only {passed}" * bool(others)
        )
    if others:
        log.warning("%s: passed over %s", folder, passed)
    return sorted(photos)
