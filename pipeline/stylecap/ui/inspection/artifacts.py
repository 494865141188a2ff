"""Reads a workspace's artifacts, each when it is first asked for, and searches their text."""

import re
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from stylecap import paths
from stylecap.errors import InputError, StylecapError
from stylecap.memcap.voice.pairs import Recalled, read_recalled
from stylecap.store.manifest import (
    FACTUAL,
    Caption,
    Photo,
    read_captions,
    read_descriptions,
    read_photos,
    read_results,
)
from stylecap.text.language import HAN

UNSTYLED = "unstyled"
WRITERS = ("saco", "memcap", "baselines/*", UNSTYLED)


# Chinese has no spaces, so its characters end no word. An underscore ends one, as in `saco_train`.
_LETTER = rf"(?!{HAN})[^\W_]"


class ArtifactReader:
    def __init__(self, workspace: Path, photo_root: Path) -> None:
        self.workspace, self.photo_root = workspace, photo_root

    def has(self, name: Path) -> bool:
        return (self.workspace / name).exists()

    def path(self, name: Path, stage: str) -> Path:
        """Returns an artifact's path, or fails with the name of the stage that makes it."""
        if not self.has(name):
            raise InputError(name, f"not made yet: run `dvc repro {stage}`")
        return self.workspace / name

    @cached_property
    def photos(self) -> dict[str, Photo]:
        return {p.id: p for p in read_photos(self.path(paths.PHOTOS, "prepare"))}

    @cached_property
    def captions(self) -> dict[str, Caption]:
        path = self.path(paths.CAPTIONS, "prepare")
        return {caption.id: caption for caption in read_captions(path)}

    @cached_property
    def references(self) -> dict[str, list[Caption]]:
        """The reference captions of each photo."""
        references: dict[str, list[Caption]] = {name: [] for name in self.photos}
        for caption in self.captions.values():
            if caption.image:
                references[caption.image].append(caption)
        return references

    @cached_property
    def written(self) -> dict[str, dict[str, dict[str, str]]]:
        """What each model wrote, by photo and style."""
        reports = self.workspace / paths.REPORTS
        folders = (f for name in WRITERS for f in sorted(reports.glob(f"{name}/captions")))
        return {f.parent.relative_to(reports).as_posix(): read_results(f) for f in folders}

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """The plain sentence that MemCap starts from, by photo."""
        unstyled = {name: own[FACTUAL] for name, own in self.written.get(UNSTYLED, {}).items()}
        return read_descriptions(self.workspace / paths.DESCRIPTIONS) | unstyled

    @cached_property
    def recalled(self) -> list[Recalled]:
        """The lines that each caption of MemCap's pretrained writer drew on."""
        return read_recalled(self.workspace / paths.RECALLED)

    def photo(self, name: str) -> Photo:
        """Finds a photo by its id, or by a path that ends as its own does."""
        if name in self.photos:
            return self.photos[name]
        for photo in self.photos.values():
            if f"/{name}".endswith(f"/{photo.path}"):
                return photo
        raise unknown("photo", name, self.photos)


def unknown(kind: str, name: str, known: Collection[str]) -> StylecapError:
    """Makes the error for a name that does not exist, with the nearest ones that do."""
    holding = [each for each in known if name.lower() in each.lower()][:3]
    nearest = holding or get_close_matches(name, list(known)[:20_000], n=3, cutoff=0)
    return StylecapError(f"there is no {kind} `{name}`. The nearest: {'; '.join(nearest)}")


def casefolded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


class Query:
    """The text of a search box, which matches whole words whatever their case."""

    def __init__(self, text: str) -> None:
        self._terms = {term: _as_word(term) for term in casefolded(text).split()}

    def matches(self, text: str) -> bool:
        """Whether a `casefolded` text holds every term."""
        return all(term in text and word.search(text) for term, word in self._terms.items())


def _as_word(term: str) -> re.Pattern[str]:
    start = f"(?<!{_LETTER})" if re.match(_LETTER, term[0]) else ""
    end = f"(?!{_LETTER})" if re.match(_LETTER, term[-1]) else ""
    return re.compile(start + re.escape(term) + end)
