"""FlickrStyle, Flickr8k, Flickr30k and Flickr8k-CN, which share their photos.

FlickrStyle has no official split. Ours follows the order of `train.p`: 5,500 photos for training,
500 for validation, and for the test the last 1,000, as in the MemCap authors' code.
"""

import logging
import pickletools
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from stylecap.data.entries import (
    Entries,
    Entry,
    Listing,
    Note,
    PhotoRef,
    StatedSplit,
    counted,
    folded,
    name_of,
)
from stylecap.data.published.coco import read_karpathy
from stylecap.data.text_files import first_characters, read_lines
from stylecap.errors import InputError
from stylecap.store.files import read_bytes
from stylecap.store.manifest import FACTUAL, Skipped, Split

log = logging.getLogger(__name__)

STYLE_FILES = {"funny_train.txt": "humorous", "romantic_train.txt": "romantic"}
FLICKR8K_LISTS: dict[str, Split] = {
    "Flickr_8k.trainImages.txt": "train",
    "Flickr_8k.devImages.txt": "val",
    "Flickr_8k.testImages.txt": "test",
}
# `name#0<TAB>text`; Kaggle's `name| 0| text`, which once lacks its second bar; and its `name,text`.
_LINE = re.compile(
    r"(?P<name>\d+(?:_\w+)?\.jpg(?:\.\d)?)(?:#\d+\s*|\|\s*\d+\s*\|?|,(?:\s*\d,)?)(?P<text>.*)"
)
_CHINESE_LINE = re.compile(r"(\S+?\.jpg)#zh\w#\d+\s*(.*)")
_PICKLED_TEXT = {
    "STRING",
    "BINSTRING",
    "SHORT_BINSTRING",
    "UNICODE",
    "BINUNICODE",
    "SHORT_BINUNICODE",
}
_PICKLED_LIST = {"PROTO", "FRAME", "MARK", "LIST", "EMPTY_LIST", "APPEND", "APPENDS", "STOP"}
_PICKLED_MEMO = {"PUT", "BINPUT", "LONG_BINPUT", "MEMOIZE"}


def find_flickrstyle(listing: Listing) -> list[str]:
    return [file for name in STYLE_FILES if (file := listing.find(name))]


def read_flickrstyle(listing: Listing, files: Sequence[str]) -> Entries:
    """The humorous and romantic captions, with Flickr8k's factual ones for the same photos."""
    splits: dict[str, Split] = {}
    for file in files:
        style = STYLE_FILES[folded(name_of(file))]
        for row, (name, line) in enumerate(_styled_lines(listing.root / file)):
            photo = flickr_photo(listing, name)
            splits[photo.key] = split = _split_of_row(row)
            yield Entry(file, f"line {row + 1}", photo, style, line, split)
    if not (factual := find_flickr8k(listing)):
        log.warning("Flickr8k.token.txt is not under %s: no factual captions from it", listing.root)
        return
    for item in read_flickr8k(listing, factual):
        if not isinstance(item, Entry):
            yield item
        elif item.photo and item.photo.key in splits:
            yield replace(item, split=splits[item.photo.key])


def find_flickr8k(listing: Listing) -> list[str]:
    kaggle = _starting_with(listing, "captions.txt", r"^\d{6,}_[0-9a-f]{10}\.jpg,")
    return listing.named("Flickr8k.token.txt", "dataset_flickr8k.json") + kaggle


def read_flickr8k(listing: Listing, files: Sequence[str]) -> Entries:
    """The official lists give the split, if they are there. Photos that they omit train."""
    yield Note(f"Flickr8k's captions come from {files[0]}")
    lists = {split: file for name, split in FLICKR8K_LISTS.items() if (file := listing.find(name))}
    splits = {name: split for split in lists for _, name in read_lines(listing.root / lists[split])}
    yield from _read_captions(listing, files[0], splits, unlisted="train" if splits else None)


def find_flickr30k(listing: Listing) -> list[str]:
    kaggle = _starting_with(listing, "results.csv", r"^image_name\W+comment_number")
    kaggle += _starting_with(listing, "captions.txt", r"^\d{9,}\.jpg,")
    return listing.named("dataset_flickr30k.json", "results_20130124.token") + kaggle


def read_flickr30k(listing: Listing, files: Sequence[str]) -> Entries:
    yield Note(f"Flickr30k's captions come from {files[0]}")
    yield from _read_captions(listing, files[0], {}, unlisted=None)


def read_flickr8k_cn(listing: Listing, files: Sequence[str]) -> Entries:
    """Flickr8k-CN (Li et al., 2016) has five factual Chinese captions for each Flickr8k photo.

    It is given FlickrStyle's split, so that no model of either has seen the other's test photos.
    """
    splits, others = flickrstyle_splits(listing), set()
    for place, line in read_lines(listing.root / files[0]):
        if not (found := _CHINESE_LINE.fullmatch(line)):
            yield Skipped("caption", files[0], place, "not a photo's name and a caption", None)
        elif splits and found[1] not in splits:
            others.add(found[1])
        else:
            photo = flickr_photo(listing, found[1])
            yield Entry(files[0], place, photo, FACTUAL, found[2], splits.get(found[1]))
    if splits:
        yield Note(
            f"Flickr8k-CN has FlickrStyle's split, which omits {counted(len(others), 'photo')}"
        )
    else:
        yield Note("Flickr8k's lists of photos are not here, so Flickr8k-CN's split is drawn")


def flickr_photo(listing: Listing, name: str) -> PhotoRef:
    """Flickr8k's `123_abc.jpg` is Flickr30k's `123.jpg`."""
    number = re.split(r"[_.]", name)[0]
    return listing.photo(f"flickr:{number}", name, f"{number}.jpg")


def flickrstyle_splits(listing: Listing) -> dict[str, Split]:
    """Each photo's split. Flickr8k's training and dev lists together have `train.p`'s order."""
    if styled := find_flickrstyle(listing):
        names = _pickled_names((listing.root / styled[0]).with_name("train.p"))
    else:
        lists = [listing.find(name) for name in list(FLICKR8K_LISTS)[:2]]
        found = [] if None in lists else filter(None, lists)
        names = [name for file in found for _, name in read_lines(listing.root / file)]
    return {name: _split_of_row(row) for row, name in enumerate(names)}


def _split_of_row(row: int) -> Split:
    return "train" if row < 5500 else "val" if row < 6000 else "test"


def _starting_with(listing: Listing, name: str, pattern: str) -> list[str]:
    """The files that have this common name, and whose start matches the pattern."""
    return [
        file
        for file in listing.named(name)
        if re.search(pattern, first_characters(listing.root / file), re.M)
    ]


def _read_captions(
    listing: Listing, file: str, splits: Mapping[str, Split], unlisted: StatedSplit
) -> Entries:
    if file.lower().endswith(".json"):
        yield from read_karpathy(listing, file, flickr_photo)
        return
    photos: dict[str, PhotoRef] = {}
    for place, line in read_lines(listing.root / file):
        if found := _LINE.fullmatch(line):
            name, text = found["name"], found["text"].strip()
            if line[len(name)] == "," and re.fullmatch(r'"(?:[^"]|"")*"', text):
                text = text[1:-1].replace('""', '"')
            if name not in photos:
                photos[name] = flickr_photo(listing, name)
            yield Entry(file, place, photos[name], FACTUAL, text, splits.get(name, unlisted))
        elif not line.startswith("image"):  # Kaggle's header
            yield Skipped("caption", file, place, "not a photo's name and a caption", None)


def _styled_lines(path: Path) -> list[tuple[str, str]]:
    """Line n of a style's file describes name n of the `train.p` beside it."""
    names = _pickled_names(path.with_name("train.p"))
    lines = read_bytes(path).rstrip().splitlines()
    if len(lines) != len(names):
        cause = (
            f"it has {len(lines):,} lines, but the train.p beside it names {len(names):,} photos"
        )
        raise InputError(path, cause)
    return [(name, _decode(line)) for name, line in zip(names, lines, strict=True)]


def _decode(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("gbk", errors="replace")  # one romantic line has a Chinese comma


def _pickled_names(path: Path) -> list[str]:
    """Reads the pickle's instructions without running them, and accepts only a list of names."""
    names = []
    try:
        for instruction, argument, _ in pickletools.genops(read_bytes(path)):
            if instruction.name in _PICKLED_TEXT:
                names.append(str(argument))
            elif instruction.name not in _PICKLED_LIST | _PICKLED_MEMO:
                cause = f"the pickle holds more than a list of names ({instruction.name}): refused"
                raise InputError(path, cause)
    except ValueError as error:
        raise InputError(path, f"not a whole pickle ({error})") from error
    return names
