"""A photo or a clip as frames, of which a photo has one. A file's suffix says which it is."""

import hashlib
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from PIL.Image import Image

from stylecap.errors import InputError
from stylecap.store.files import open_without_waiting
from stylecap.store.photos import Cropper, decode_photo, read_photo_bytes

CLIP_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg"),
    *(".wmv", ".flv", ".3gp", ".ogv", ".mts", ".m2ts"),
)
CLIP_READER = Path(__file__).with_name("clips.py")  # imported only for a clip, since PyAV is large
LONGEST_SIDE = 1280  # of a clip's frames, since all of them are held at once
_CLIP_START = re.compile(
    rb"(?s)....ftyp(?!hei|hev|m[is]f1|avi[fs])|RIFF....AVI |\x1aE\xdf\xa3|FLV"
    rb"|OggS|\0\0\x01\xba|0&\xb2u|(?!GIF8)(?:....)?G.{187}(?:....)?G.{187}(?:....)?G"
)

Frames = Sequence[Image]


def is_clip(path: str | Path) -> bool:
    return str(path).lower().endswith(CLIP_SUFFIXES)


def open_media(path: Path, crop: Cropper | None = None) -> Frames:
    """The frames of a photo's or a clip's file. `crop` is applied to each at its full size."""
    if not is_clip(path):
        return decode_media(read_photo_bytes(path), path, crop)
    with _reading(path) as file:
        return _clip_frames(file, path, crop)


def decode_media(data: bytes, name: Path, crop: Cropper | None = None) -> Frames:
    """The frames in bytes that have no file name, so their start must tell a clip from a photo."""
    if _CLIP_START.match(data):
        return _clip_frames(io.BytesIO(data), name, crop)
    return [decode_photo(data, name, crop)]


def middle(frames: Frames) -> Image:
    """The frame that stands for a clip where only one picture can be used."""
    return frames[len(frames) // 2]


def media_digest(path: Path) -> str:
    with _reading(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _reading(path: Path) -> Iterator[io.BufferedReader]:
    kind = "clip" if is_clip(path) else "photo"
    try:
        with open_without_waiting(path) as file:
            yield file
    except FileNotFoundError as error:
        raise InputError(path, f"the {kind} is missing") from error
    except OSError as error:
        raise InputError(path, f"the {kind} cannot be read ({error.strerror})") from error


def _clip_frames(file: IO[bytes], path: Path, crop: Cropper | None) -> Frames:
    from stylecap.store.clips import read_frames

    if not file.seekable():
        raise InputError(path, "this is a pipe, and a clip must be a file")
    if not file.read(1):
        raise InputError(path, "the file is empty")
    frames = []
    for frame in read_frames(file, path):
        frames.append(crop(frame) if crop else frame)
        frames[-1].thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return frames
