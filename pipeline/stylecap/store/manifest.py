"""The manifest: what every data set becomes, and all that later stages know of it.

Photos and captions are separate files, so that editing a caption leaves the photos' file, and so
the features, untouched.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from stylecap.errors import InputError
from stylecap.store.files import check_stamp, read_json, read_jsonl, stamp, write_json, write_jsonl

FORMAT, VERSION = "manifest", 1
FACTUAL = "factual"  # the style of plain descriptions
POOLED = "all"  # in scores, every stylized style together; so no style may have this name

Split = Literal["train", "val", "test"]


@dataclass(frozen=True)
class Photo:
    id: str  # its file name, with folders in front only where names would clash
    path: str  # from the data's root, with forward slashes
    sha256: str
    split: Split
    source: str


@dataclass(frozen=True)
class Caption:
    id: str
    image: str | None  # a photo's id, or None for text that has no photo
    style: str
    text: str
    split: Split
    source: str


@dataclass(frozen=True)
class Skipped:
    kind: Literal["image", "caption"]
    file: str  # from the data's root
    place: str | None
    reason: str
    split: Split | None


Row = TypeVar("Row", Photo, Caption, Skipped)


def style_stem(style: str) -> str:
    """A style's name as a file name: what a file system may refuse is percent-encoded."""
    return re.sub(r'[\x00-\x1f%/\\:*?"<>|]|^\.', lambda unsafe: f"%{ord(unsafe[0]):02X}", style)


def write_manifest(
    folder: Path, photos: Sequence[Photo], captions: Sequence[Caption], skipped: Sequence[Skipped]
) -> None:
    write_jsonl(folder / "images.jsonl", map(vars, photos))
    write_jsonl(folder / "captions.jsonl", map(vars, captions))
    write_jsonl(folder / "skipped.jsonl", map(vars, skipped))
    counts = {
        "images": Counter(photo.split for photo in photos),
        "captions": Counter(caption.split for caption in captions),
        "styles": dict(sorted(Counter(caption.style for caption in captions).items())),
        "skipped": len(skipped),
    }
    write_json(folder / "manifest.json", stamp(FORMAT, VERSION) | counts)


def read_photos(path: Path) -> list[Photo]:
    return _read(path, Photo)


def read_captions(path: Path) -> list[Caption]:
    return _read(path, Caption)


def read_skipped(path: Path) -> list[Skipped]:
    return _read(path, Skipped)


def _read(path: Path, kind: type[Row]) -> list[Row]:
    about = path.with_name("manifest.json")
    if about.exists():
        check_stamp(about, read_json(about), FORMAT, VERSION)
    rows = []
    for number, row in read_jsonl(path):
        try:
            rows.append(kind(**row))
        except TypeError as error:
            fields = ", ".join(kind.__dataclass_fields__)
            raise InputError(path, f"expected the keys {fields}", place=f"line {number}") from error
    return rows
