"""What a pretrained captioner wrote for each photo, in the format of the manifest's captions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stylecap.store.cache import key_of
from stylecap.store.files import write_jsonl
from stylecap.store.manifest import FACTUAL, Caption, Photo, read_captions

FILE, SOURCE = "captions.jsonl", "describe"
NOT_LEARNT = "describe, to caption"  # the source of descriptions that are no factual text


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
    """By photo. There are none unless `describe.model` is set."""
    return {str(row.image): row.text for row in _rows(folder)}


def read_all_text(captions: Path, descriptions: Path) -> list[Caption]:
    """The manifest's captions, and as more factual text the descriptions of all but test photos."""
    rows = (row for row in _rows(descriptions) if row.split != "test" and row.source != NOT_LEARNT)
    return read_captions(captions) + [replace(row, image=None) for row in rows]


def _rows(folder: Path) -> list[Caption]:
    return read_captions(folder / FILE) if (folder / FILE).exists() else []
