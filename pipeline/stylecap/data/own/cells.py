"""What a table's cell holds: a photo's name, a sentence, or a list of them."""

import ast
import json
import os
import posixpath
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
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
from stylecap.data.voices import ends_sentence
from stylecap.errors import InputError
from stylecap.store.manifest import Split

_NOTHING = {
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "\\n",
    "[]",
}
_FORMULA_ERROR = re.compile(r"#(?:ref!|value!|name\?|div/0!|num!|null!|spill!)")
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')""", re.DOTALL)
# As JSON, Python, numpy, R and PostgreSQL write a list.
_LIST_START = re.compile(r"""(?:array\(|[\[({\s]|c\(|np\.str_\(){1,20}+u?["']""")
_LIST_SYNTAX = re.compile(r"(?:[][(){},\s]|array|np\.str_|dtype=\w*|None|null|nan|[cu])*+")
_LETTER = re.compile(r"[^\W\d_]")
_UNSPACED = re.compile("[\u3040-\u9fff]{3}|[\u0e00-\u109f\u1780-\u17ff]{10}")


def content(cell: str) -> str:
    """Empty, if it only says that there is nothing."""
    cell = cell.strip()
    return "" if cell.lower() in _NOTHING or _FORMULA_ERROR.fullmatch(cell.lower()) else cell


def without_query(written: str) -> str:
    """Without an address's `?w=640`, or the `#0` that numbers a photo's captions."""
    return re.sub(r"(?s)[?#].*" if "://" in written else r"#\d+$|\?\w+=.*", "", written)


def names_a_photo(cell: str) -> bool:
    return is_photo(without_query(cell.strip()))


def is_sentence(text: str, least_words: int = 2) -> bool:
    """A full stop counts as a word, so `Nice one!` has more than `city street`."""
    words = sum(bool(_LETTER.search(word)) for word in text[:300].split())
    return words + ends_sentence(text) >= least_words or bool(_UNSPACED.search(text))


def is_tags(text: str) -> bool:
    """Such as `dog, grass, tennis ball`."""
    tags = re.split("[,;|]", text[:300])
    short = sum(len(tag.split()) for tag in tags) < 2 * len(tags)
    return len(tags) > 2 and short and not ends_sentence(text) and not _UNSPACED.search(text)


def texts_in(cell: str) -> list[str] | None:
    """One caption, or a list's. None for a list that is broken, or holds words or labels."""
    if not _LIST_START.match(cell):
        barred = re.split(r" ?\|+ ?", cell)
        if len(barred) > 1 and all(ends_sentence(t) and is_sentence(t, 4) for t in barred):
            return barred
        return [cell] if cell else []
    parts = _QUOTED.split(re.sub(r"dtype='[^']*'", "", cell))
    if len(parts) == 1 or not all(map(_LIST_SYNTAX.fullmatch, parts[::2])):
        return None if cell.startswith(("[", "{", "array(")) else [cell]
    texts = list(map(_unquoted, parts[1::2]))
    return texts if 2 * sum(map(is_sentence, texts)) >= len(texts) or len(texts) == 1 else None


def _unquoted(literal: str) -> str:
    with suppress(ValueError):
        return str(json.loads(literal, strict=False))
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
        return str(ast.literal_eval(literal))
    return literal[1:-1]


# From a photo as a table writes it, perhaps on another machine, to its file.


OUTSIDE = "the photo is outside the data's folder"
_UPLOADED = re.compile("[0-9a-f]{8}-(.+)")  # as Label Studio renames a photo
_COCO = re.compile(r"(?:coco_(?:train|val)2014_)?(0\d{11})")
_FLICKR = re.compile(r"(\d{6,})(?:_[0-9a-f]{10}(?:_\w)?)?")


def own_photo(path: str, problem: str | None = None) -> PhotoRef:
    """A photo that has kept its COCO or Flickr name is known for that photo, even if resized."""
    stem, alias = folded(stem_of(path)), None
    if found := _COCO.fullmatch(stem):
        alias = f"coco:{int(found[1])}"
    elif found := _FLICKR.fullmatch(stem):
        alias = f"flickr:{found[1]}"
    return PhotoRef(f"own:{path}", path, problem, alias)


def plain_path(written: str) -> str:
    path = re.sub(r"^file:/*(?=/)", "", written.strip().strip('"').replace("\\", "/"))
    return posixpath.normpath(without_query(path))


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
    """Files where the path points, else those whose folders agree with it the furthest."""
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


def stem_key(written: str) -> str:
    """Without folders. A spreadsheet turns `0042` into `42`."""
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
