"""From a photo's name as a table writes it, perhaps on another machine, to its file and split."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

from stylecap.data.entries import (
    MISSING,
    SPLIT_NAMES,
    Listing,
    PhotoRef,
    folded,
    folder_of,
    is_photo,
    name_of,
    stem_of,
    tidy,
)
from stylecap.data.own.cells import without_query
from stylecap.errors import InputError
from stylecap.store.manifest import Split

OUTSIDE = "the photo is outside the data's folder"
_UPLOADED = re.compile("[0-9a-f]{8}-(.+)")  # as Label Studio renames a photo
_COCO = re.compile(r"(?:coco_(?:train|val)2014_)?(0\d{11})")
_FLICKR = re.compile(r"(\d{6,})(?:_[0-9a-f]{10}(?:_\w)?)?")


def find_photos(listing: Listing, table: str, places: Mapping[str, str]) -> dict[str, PhotoRef]:
    """The photo for each written name. `places` says where the table has it, for errors."""
    paths = {written: plain_path(written) for written in places}
    named_folders = {folded(name_of(folder_of(path))) for path in paths.values()} - {""}
    by_stem = defaultdict(list)
    for file in listing.photos:
        by_stem[stem_key(stem_of(file))].append(file)

    found = {}
    for written, path in paths.items():
        name = name_of(path)
        namesakes = listing.named(name) or listing.named(unquote(name)) or listing.named(tidy(name))
        namesakes = namesakes or ([] if is_photo(name) else by_stem.get(stem_key(name), []))
        if not namesakes and (uploaded := _UPLOADED.fullmatch(name)):
            namesakes = listing.named(uploaded[1])
        matches = _best(path, folder_of(table), namesakes, named_folders)
        if len(matches) > 1:
            cause = f"`{written}` could be {matches[0]} or {matches[1]}: write the whole path"
            raise InputError(listing.root / table, cause, place=places[written])
        if matches:
            found[written] = matches[0]

    # A missing photo is given the folder of its neighbours, so that it keeps its split.
    moves = Counter((folder_of(paths[written]), folder_of(file)) for written, file in found.items())
    homes = dict(move for move, _ in reversed(moves.most_common()))
    photos = {written: own_photo(file) for written, file in found.items()}
    for written, path in paths.items():
        if written not in found:
            expected = posixpath.join(homes.get(folder_of(path), folder_of(path)), name_of(path))
            problem = OUTSIDE if _is_outside(listing, table, path) else MISSING
            photos[written] = own_photo(tidy(expected), problem)
    return photos


def _best(path: str, home: str, namesakes: Sequence[str], named_folders: set[str]) -> list[str]:
    """The files where the path points, or else those whose folders agree with it the furthest."""
    for base in (home, ""):
        target = posixpath.normpath(posixpath.join(base, path))
        if target in namesakes:
            return [target]
        if here := [
            file for file in namesakes if folded(folder_of(file)) == folded(folder_of(target))
        ]:
            return here
    written = folded(folder_of(path)).split("/")[::-1]

    def agreement(file: str) -> tuple[int, bool]:
        actual = folded(folder_of(file)).split("/")[::-1]
        shared = len(posixpath.commonprefix([written, actual]))
        return shared, file.startswith(f"{home}/")

    if folder_of(path):  # `cats/1.jpg` is never `dogs/1.jpg`, if other rows name `dogs/`
        namesakes = [
            file
            for file in namesakes
            if agreement(file)[0] or folded(name_of(folder_of(file))) not in named_folders
        ]
    best = max(map(agreement, namesakes), default=None)
    return [file for file in namesakes if agreement(file) == best]


def own_photo(path: str, problem: str | None = None) -> PhotoRef:
    """A user's photo. One that has kept its COCO or Flickr name is recognised as that photo."""
    stem, alias = folded(stem_of(path)), None
    if found := _COCO.fullmatch(stem):
        alias = f"coco:{int(found[1])}"
    elif found := _FLICKR.fullmatch(stem):
        alias = f"flickr:{found[1]}"
    return PhotoRef(f"own:{path}", path, problem, alias)


def plain_path(written: str) -> str:
    path = re.sub(r"^file:/*(?=/)", "", written.strip().strip('"').replace("\\", "/"))
    return posixpath.normpath(without_query(path))


def stem_key(written: str) -> str:
    """A name without its folders or leading zeros, since a spreadsheet turns `0042` into `42`."""
    stem = name_of(written.strip().replace("\\", "/"))
    return stem.lstrip("0") or "0" if stem.isdecimal() else folded(stem)


def stems_of(listing: Listing) -> set[str]:
    return {stem_key(stem_of(photo)) for photo in listing.photos}


def _is_outside(listing: Listing, table: str, path: str) -> bool:
    return path.startswith(("/", "../")) and os.path.isfile(listing.root / folder_of(table) / path)


# Splits that are stated by the name of a sheet, a file or a folder.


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
