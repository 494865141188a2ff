"""The files under a data set's root, listed once and then found by name."""

import logging
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from stylecap.datasets.entries import MISSING, PhotoRef
from stylecap.datasets.settings import Media
from stylecap.errors import InputError
from stylecap.store.media import CLIP_SUFFIXES, is_clip

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".heic", ".heif"),
    *(".bmp", ".gif", ".tif", ".tiff"),
    *CLIP_SUFFIXES,  # a clip goes wherever a photo goes
)
_LITTER = {"__MACOSX", "__pycache__", "@eaDir", "Thumbs.db", "desktop.ini"}

log = logging.getLogger(__name__)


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


class Listing:
    """Paths are from the root, with forward slashes, and the shallowest come first."""

    def __init__(self, root: Path, media: Media = "both") -> None:
        if not root.is_dir():
            raise InputError(root, "not a folder" if root.exists() else "no such folder")
        self.root, self.media = root, media
        self.paths = list(_walk(root))
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in self.paths:
            self._by_name[folded(name_of(path))].append(path)

    @cached_property
    def photos(self) -> list[str]:
        """Of the wanted media. Where a photo and a clip share a name, as a Live Photo's do, one."""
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
        """A published photo, which goes by any of these names."""
        path = self.find(*names)
        return PhotoRef(key, path or names[0], None if path else MISSING, alias)


def _walk(root: Path) -> Iterator[str]:
    """Breadth first. Links are followed, and a folder that two of them reach is listed once."""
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
            if item.name.startswith((".", "~$")) or item.name in _LITTER:
                continue
            if any("\udc80" <= letter <= "\udcff" for letter in item.name):
                log.warning("%r is passed over, as its name is not UTF-8: rename it", item.path)
            elif os.path.isdir(item):
                folders.append(f"{folder}{item.name}/")
            elif os.path.isfile(item):
                yield folder + item.name
