"""Checks of what a user asks of a captioner. They need no torch, so a slip is refused at once."""

import io
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import IO

from PIL.Image import Image
from pydantic import ValidationError

from stylecap.config import MAX_BY_KEY, SearchSettings, WritingSettings
from stylecap.data.entries import by_suffix, is_hidden, is_photo, style_name
from stylecap.data.text_files import read_lines
from stylecap.errors import InputError, StylecapError
from stylecap.memcap.voice.pairs import bundled_names
from stylecap.store.manifest import FACTUAL, POOLED
from stylecap.store.media import Frames, decode_media, open_media
from stylecap.store.photos import as_viewed

log = logging.getLogger(__name__)

Styles = str | Iterable[str] | None
Blocked = str | os.PathLike[str] | Iterable[str] | None  # a file of words, or the words

ALL = "all"
UNNAMED = "voice"  # the style of lines that come from no file
MOST_CAPTIONS = 50


def known_styles(style: Styles, styles: Sequence[str]) -> list[str]:
    asked = [ALL] if style is None else [style] if isinstance(style, str) else list(style)
    names = [style_name(each) for each in asked]
    for given, name in zip(asked, names, strict=True):
        if name not in (*styles, ALL):
            nearest = "; ".join(get_close_matches(name, styles, n=5, cutoff=0))
            raise StylecapError(f"the model has no style `{given}`. Its nearest: {nearest}")
    return list(styles if ALL in names else dict.fromkeys(names))


def bundled_voice(source: object) -> str | None:
    """A name is a bundled voice's unless a file has it."""
    name = source.lower() if isinstance(source, str) and not os.path.isfile(source) else None
    return name if name in bundled_names() else None


def voice_file_style(path: Path) -> str:
    if not os.path.exists(path):
        names = ", ".join(bundled_names())
        raise InputError(path, f"no such file, and no bundled voice either: those are {names}")
    return UNNAMED if (style := style_name(path.stem)) in (FACTUAL, POOLED) else style


def blocked_words(block: Blocked) -> list[str]:
    """A file has a word or a phrase on each line, or several with commas between them."""
    if isinstance(block, str | os.PathLike):
        return [word for _, line in read_lines(Path(block)) for word in line.split(",")]
    return list(block or ())


def check_count(count: int) -> None:
    if not 1 <= count <= MOST_CAPTIONS:
        raise StylecapError(f"`count` must be 1 to {MOST_CAPTIONS}")


def check_batch_size(size: int) -> None:
    if not 1 <= size <= MAX_BY_KEY["batch_size"]:
        raise StylecapError(f"`batch_size` must be 1 to {MAX_BY_KEY['batch_size']:,}")


def changed(settings: SearchSettings, **changes: float | None) -> WritingSettings:
    """None leaves a setting as it is."""
    given = {name: value for name, value in changes.items() if value is not None}
    try:
        return WritingSettings.model_validate(vars(settings) | given)
    except ValidationError as error:
        fault = error.errors()[0]
        expected = fault["msg"].replace("Input should", "it should")
        raise StylecapError(f"`{fault['loc'][0]}` is {fault['input']!r}: {expected}") from None


def check_destination(out: Path) -> None:
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(out, "something is already there: name a new folder")


# What a user may hand over as photos or clips, opened as the pipeline opens them.


PhotoSource = str | os.PathLike[str] | bytes | IO[bytes] | Image
Region = Sequence[float]  # left, top, right, bottom, in the pixels of the upright photo


def is_one(photos: object) -> bool:
    if isinstance(photos, str | os.PathLike):
        return not os.path.isdir(photos)
    return isinstance(photos, bytes | Image) or hasattr(photos, "read")


def each_photo(photos: PhotoSource | Iterable[PhotoSource]) -> Iterator[PhotoSource]:
    """With a folder replaced by the photos in it, to any depth."""
    alone = isinstance(photos, str) or is_one(photos) or not isinstance(photos, Iterable)
    for photo in [photos] if alone else photos:  # type: ignore[union-attr]
        if not (isinstance(photo, str | os.PathLike) or is_one(photo)):
            kind = type(photo).__name__
            raise StylecapError(f"a photo is a path, bytes, a file or a PIL image, not a {kind}")
        yield from [photo] if is_one(photo) else _photos_in(Path(photo))  # type: ignore[arg-type, misc]


def name_of(photo: PhotoSource) -> Path:
    if isinstance(photo, str | os.PathLike):
        return Path(photo)
    if isinstance(photo, Image | bytes):
        return Path("<bytes>" if isinstance(photo, bytes) else "<image>")
    return Path(str(getattr(photo, "name", "<file>")))


def read_out(photo: PhotoSource) -> str | os.PathLike[str] | bytes | Image:
    """A file object becomes its bytes, from its start if it can go back there."""
    if isinstance(photo, str | os.PathLike | bytes | Image):
        return photo
    if isinstance(photo, io.TextIOBase):
        raise InputError(name_of(photo), 'the file is open as text: open it with "rb"')
    try:
        with suppress(AttributeError, OSError):  # a pipe or a response cannot
            photo.seek(0)
        return photo.read()
    except (OSError, ValueError) as error:
        raise InputError(name_of(photo), f"the file cannot be read ({error})") from error


def open_frames(
    photo: PhotoSource, region: Region | None = None, name: Path | None = None
) -> Frames:
    name, photo = name or name_of(photo), read_out(photo)
    cut = None if region is None else partial(_cut, region=region, name=name)
    if not isinstance(photo, Image):
        return decode_media(photo, name, cut) if isinstance(photo, bytes) else open_media(name, cut)
    if 0 in photo.size:
        raise InputError(name, "the photo has no pixels")
    try:
        return [cut(as_viewed(photo)) if cut else as_viewed(photo)]
    except (OSError, ValueError) as error:  # PIL reads a file only now
        raise InputError(name, f"the photo is truncated or closed ({error})") from error


def checked_region(region: Region) -> Region:
    if len(region) != 4 or not (region[0] < region[2] and region[1] < region[3]):
        raise StylecapError(
            f"a region is left, top, right, bottom in pixels, with left < right and top < bottom, "
            f"and {tuple(region)} is not"
        )
    return region


def _cut(image: Image, region: Region, name: Path) -> Image:
    """What lies outside the photo is left out."""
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
