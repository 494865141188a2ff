"""What every reader yields: captions as a source states them, before anything is checked."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from stylecap.store.manifest import FACTUAL, Skipped, Split

MISSING = "the photo is missing"

# What a source says of a photo. `held_out` is validation or test, and None leaves it to the seed.
Claim = Split | Literal["held_out"] | None


@dataclass(frozen=True, slots=True)
class PhotoRef:
    key: str  # the same in every source that has this photo, such as `coco:391895`
    path: str  # from the root; if there is a problem, as the source wrote it
    problem: str | None = None
    alias: str | None = None  # the key of the same picture in another collection


@dataclass(frozen=True, slots=True)
class Entry:
    file: str  # from the root
    place: str | None
    photo: PhotoRef | None
    style: str
    text: str
    split: Claim


@dataclass(frozen=True)
class Note:
    """How a file was understood, or what was passed over."""

    text: str


Reading = Iterator[Entry | Skipped | Note]

SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trn", "restval"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev", "development"), "val"),
    **dict.fromkeys(("test", "testing", "tst"), "test"),
}


def tidy(text: str) -> str:
    """One line of text: single spaces, composed accents, and no control characters."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = " ".join("".join(filter(_is_visible, text)).split())
    return unicodedata.normalize("NFC", text)


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}" + "s" * (number != 1)


def style_name(written: str) -> str:
    return tidy(written).lower() or FACTUAL


def _is_visible(character: str) -> bool:
    invisible = character in "\ufeff\u200b\u00ad\u200e\u200f"
    return not invisible and unicodedata.category(character) not in ("Cc", "Cs")
