"""The manifest, which every data set becomes, and the captions that models write for its photos.

Photos and captions are separate files, so that editing a caption leaves the photos' file, and so
the features, untouched.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar
from urllib.parse import unquote

from stylecap.errors import InputError, StylecapError
from stylecap.store.cache import key_of
from stylecap.store.files import check_stamp, read_json, read_jsonl, stamp, write_json, write_jsonl

FORMAT, VERSION = "manifest", 1
FACTUAL = "factual"  # the style of plain descriptions
POOLED = "all"  # in scores, every stylized style together; so no style may have this name

FILE, SOURCE = "captions.jsonl", "describe"  # the descriptions' file, and their `source`
NOT_LEARNT = "describe, to caption"  # the `source` of descriptions that are not trained on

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
    """A photo or a caption that was left out, and why."""

    kind: Literal["image", "caption"]
    file: str  # from the data's root
    place: str | None
    reason: str
    split: Split | None


T = TypeVar("T", Photo, Caption, Skipped)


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


def _read(path: Path, kind: type[T]) -> list[T]:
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


# What a pretrained captioner wrote for each photo, in the format of the manifest's captions.


def write_descriptions(
    folder: Path, photos: Sequence[Photo], texts: Sequence[str], as_factual: bool = True
) -> None:
    source = SOURCE if as_factual else NOT_LEARNT
    rows = (
        Caption(key_of(SOURCE, photo.id, text), photo.id, FACTUAL, text, photo.split, source)
        for photo, text in zip(photos, texts, strict=True)
    )
    write_jsonl(folder / FILE, map(vars, rows))


def read_descriptions(folder: Path) -> dict[str, str]:
    """Each photo's description. There are none unless `describe.model` is set."""
    return {str(row.image): row.text for row in _description_rows(folder)}


def read_all_text(captions: Path, descriptions: Path) -> list[Caption]:
    """The manifest's captions, and as more factual text the descriptions of all but test photos."""
    rows = (
        row
        for row in _description_rows(descriptions)
        if row.split != "test" and row.source != NOT_LEARNT
    )
    return read_captions(captions) + [replace(row, image=None) for row in rows]


def _description_rows(folder: Path) -> list[Caption]:
    return read_captions(folder / FILE) if (folder / FILE).exists() else []


# The captions that a trained model wrote, as one file of COCO results for each style.


class Request(NamedTuple):
    """A photo to caption in a style."""

    photo: str
    style: str


def requests_for(
    photos: Sequence[Photo], captions: Sequence[Caption], styles: Sequence[str], split: Split
) -> list[Request]:
    """What to caption: in each style, the split's photos with a reference in it, or else all."""
    ids = [photo.id for photo in photos if photo.split == split]
    if not ids:
        raise StylecapError(f"the data have no `{split}` photos to caption")
    referenced: dict[str, set[str]] = {}
    for caption in captions:
        if caption.split == split and caption.image:
            referenced.setdefault(caption.style, set()).add(caption.image)
    requests = (Request(photo, style) for style in styles for photo in referenced.get(style, ids))
    return sorted(requests)


def write_results(folder: Path, requests: Sequence[Request], captions: Sequence[str]) -> None:
    by_style: dict[str, list[dict[str, str]]] = {}
    for (photo, style), caption in zip(requests, captions, strict=True):
        by_style.setdefault(style, []).append({"image_id": photo, "caption": caption})
    for style, results in by_style.items():
        write_json(folder / f"{style_stem(style)}.json", results)


def read_results(folder: Path) -> dict[str, dict[str, str]]:
    """What `write_results` wrote: for each photo, its caption in each style."""
    written: dict[str, dict[str, str]] = {}
    for file in sorted(folder.glob("*.json")):
        for row in read_json(file):
            written.setdefault(row["image_id"], {})[unquote(file.stem)] = row["caption"]
    return written
