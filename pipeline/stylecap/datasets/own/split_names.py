"""Splits that are stated by the name of a sheet, a file or a folder."""

import re
from collections.abc import Iterable

from stylecap.datasets.entries import SPLIT_NAMES
from stylecap.datasets.listing import folded, folder_of
from stylecap.store.manifest import Split


def split_named(name: str) -> Split | None:
    """The split that a sheet or file is named after, as `captions_train` is."""
    splits = {SPLIT_NAMES.get(word) for word in re.findall("[a-z]+", name.lower())} - {None}
    return splits.pop() if len(splits) == 1 else None


def folder_split(path: str) -> Split | None:
    folders = folded(folder_of(path)).split("/")
    return next((SPLIT_NAMES[name] for name in folders if name in SPLIT_NAMES), None)


def folder_splits(photos: Iterable[str]) -> dict[str, Split]:
    """A lone `test/` is just a folder's name. Beside `train/`, it is a split."""
    splits = {photo: split for photo in photos if (split := folder_split(photo))}
    return splits if len(set(splits.values())) > 1 else {}
