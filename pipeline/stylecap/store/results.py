"""Written captions, as one file of COCO results for each style."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from stylecap.errors import StylecapError
from stylecap.store.files import read_json, write_json
from stylecap.store.manifest import Caption, Photo, Split, style_stem


class Request(NamedTuple):
    """A photo to caption in a style."""

    photo: str
    style: str


def requests_for(
    photos: Sequence[Photo], captions: Sequence[Caption], styles: Sequence[str], split: Split
) -> list[Request]:
    """Each style on the split's photos that have a reference in it, or on all if none has."""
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
