"""What a data set's reader is given, and what it yields.

A reader is given a `Listing` of the files under the data's root. It yields an `Entry` for each
caption, as the source states it: assemble.py does the cleaning, checking and splitting. It may also
yield `Skipped` for a row that it cannot use, and a `Note` for the user.
"""

import logging
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from stylecap.config import Media
from stylecap.errors import InputError
from stylecap.store.manifest import FACTUAL, Skipped, Split
from stylecap.store.media import CLIP_SUFFIXES, is_clip

log = logging.getLogger(__name__)

MISSING = "the photo is missing"

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".avif", ".heic", ".heif"),
    *(".bmp", ".gif", ".tif", ".tiff"),
    *CLIP_SUFFIXES,  # a clip goes wherever a photo goes
)
ARCHIVE_SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar")
_SYSTEM_FILES = {  # what systems and network drives leave behind
    *("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "$recycle.bin", "#recycle"),
    *("@eadir", "@recycle", "@__thumb", "#snapshot", "system volume information"),
}

SPLIT_NAMES: dict[str, Split] = {
    **dict.fromkeys(("train", "training", "trn", "restval", "训练", "训练集"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev", "development"), "val"),
    **dict.fromkeys(("验证", "验证集"), "val"),
    **dict.fromkeys(("test", "testing", "tst", "测试", "测试集"), "test"),
}

# The split that a source gives a photo. `held_out` is val or test; with None, the seed decides.
StatedSplit = Split | Literal["held_out"] | None


@dataclass(frozen=True, slots=True)
class Entry:
    """One caption."""

    file: str  # the file that holds it, relative to the root
    place: str | None  # where in that file, such as "line 3"; for messages
    photo: "PhotoRef | None"  # from `Listing.photo`; None for text that has no photo
    style: str  # FACTUAL for a plain description
    text: str
    split: StatedSplit

    def __post_init__(self) -> None:
        _check_split(self.split, self.file, self.place)


@dataclass(frozen=True, slots=True)
class PhotoRef:
    """A photo that a source names, whether or not its file was found."""

    key: str  # the same in every source that has this photo, such as `coco:391895`
    path: str  # relative to the root; if there is a problem, as the source wrote it
    problem: str | None = None
    alias: str | None = None  # the key of the same picture in another collection


@dataclass(frozen=True)
class Note:
    """A line for the user: how a file was understood, or what was not used."""

    text: str


@dataclass(frozen=True)
class Uncaptioned:
    """A photo that no caption comes with."""

    photo: PhotoRef
    split: StatedSplit

    def __post_init__(self) -> None:
        _check_split(self.split, self.photo.path, None)


Entries = Iterator[Entry | Uncaptioned | Skipped | Note]


def _check_split(split: object, file: str, place: str | None) -> None:
    """A split of another name would count as none, and its photos could then be trained on."""
    if split not in ("train", "val", "test", "held_out", None):
        cause = f'its reader gave the split {split!r}, which is not "train", "val" or "test"'
        raise InputError(Path(file), cause, place=place)


class Listing:
    """The files under a data set's root, listed once and then found by name.

    Paths are relative to the root, with forward slashes, and the shallowest come first.
    """

    def __init__(self, root: Path, media: Media = "both") -> None:
        if not root.is_dir():
            raise InputError(root, "not a folder" if root.exists() else "no such folder")
        self.root, self.media = root, media
        self.unlisted: list[str] = []  # what is hidden, and pipes and broken links
        self.paths = list(_walk(root, self.unlisted))
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            self._by_name[folded(name_of(path))].append(path)

    @cached_property
    def photos(self) -> list[str]:
        """The photos and clips that `media` allows. Of a Live Photo's two files, the still one."""
        wanted = [path for path in self.paths if is_photo(path) and is_among(path, self.media)]
        stills = {os.path.splitext(path)[0] for path in wanted if not is_clip(path)}
        return [p for p in wanted if not (is_clip(p) and os.path.splitext(p)[0] in stills)]

    def named(self, *names: str) -> list[str]:
        """The files that have any of these names, in the order of the names."""
        return [path for name in names for path in self._by_name.get(folded(name), ())]

    def find(self, *names: str) -> str | None:
        """The shallowest file that has the first of these names to exist."""
        return next(iter(self.named(*names)), None)

    def photo(self, key: str, *names: str, alias: str | None = None) -> PhotoRef:
        """The photo whose file has any of these names, in whichever folder it lies.

        `key` identifies the photo across data sets, as `coco:391895` does. A photo that is not
        found is no error here: `prepare` skips its captions and lists it.
        """
        path = self.find(*names)
        return PhotoRef(key, path or names[0], None if path else MISSING, alias)


def _walk(root: Path, unlisted: list[str]) -> Iterator[str]:
    """Walks breadth first. Links are followed, and a folder that two reach is listed once."""
    folders, seen = [""], set()
    for folder in folders:
        if (real := os.path.realpath(root / folder)) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(root / folder) as listing:
                items = sorted(listing, key=lambda item: item.name)
        except OSError as error:
            if name_of(folder.rstrip("/")) == "lost+found":
                continue
            raise InputError(root / folder, f"cannot be listed ({error.strerror})") from error
        for item in items:
            if is_hidden(item.name):
                unlisted.append(folder + item.name)
            elif any("\udc80" <= letter <= "\udcff" for letter in item.name):
                log.warning("%r is passed over, as its name is not UTF-8: rename it", item.path)
            elif os.path.isdir(item):
                folders.append(f"{folder}{item.name}/")
            elif os.path.isfile(item):
                yield folder + item.name
            else:
                unlisted.append(folder + item.name)


# Paths, which are strings with forward slashes, since a data set may have a million.


def folded(name: str) -> str:
    """A name as Windows and macOS compare it: neither case nor the form of accents counts."""
    return unicodedata.normalize("NFC", name).casefold()


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def stem_of(path: str) -> str:
    return os.path.splitext(name_of(path))[0]


def is_photo(path: str) -> bool:
    return path.lower().endswith(PHOTO_SUFFIXES)


def is_among(path: str, media: Media) -> bool:
    return media in ("both", "clips" if is_clip(path) else "photos")


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_FILES


def suffix_of(path: str) -> str:
    """The heading under which an unused file is counted."""
    name = name_of(path)
    return "hidden" if is_hidden(name) else os.path.splitext(name)[1].lower() or "with no suffix"


# Captions and the names of styles.


def tidy(text: str) -> str:
    """The text on one line, with single spaces, composed accents and no control characters."""
    text = " ".join(text.split())
    if not text.isprintable():
        text = re.sub(r"\x1b\[[\d;]*m", "", text)  # a terminal's colours
        text = " ".join("".join(filter(_is_visible, text)).split())
    return unicodedata.normalize("NFC", text)


def label(written: str) -> str:
    """Normalises a name: `Romantic `, `ROMANTIC` and `romantic.` are all `romantic`."""
    return unicodedata.normalize("NFKC", tidy(written)).lower().strip(" .")


def style_name(written: str) -> str:
    return label(written) or tidy(written) or FACTUAL


def _is_visible(character: str) -> bool:
    invisible = character in "\ufeff\u200b\u00ad\u200e\u200f"
    return not invisible and unicodedata.category(character) not in ("Cc", "Cs")


# Phrases for messages.


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}" + "s" * (number != 1)


def first_few(names: Sequence[str], shown: int = 3) -> str:
    rest = len(names) - shown
    return ", ".join(names[:shown]) + f" and {rest:,} more" * (rest > 0)


def by_suffix(paths: Collection[str]) -> str:
    """Counts files, as in `4 files: 3 .xmp (a.xmp, ...), 1 hidden (.git)`."""
    examples = {suffix_of(path): path for path in sorted(paths, reverse=True)}
    counts = Counter(map(suffix_of, sorted(paths))).most_common()
    kinds = (f"{n:,} {suffix} ({examples[suffix]}{', ...' * (n > 1)})" for suffix, n in counts)
    return f"{counted(len(paths), 'file')}: {', '.join(kinds)}"
