"""Karpathy's JSON, in which COCO, Flickr8k, Flickr30k and SentiCap all come."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stylecap.data.entries import (
    SPLIT_NAMES,
    Entries,
    Entry,
    Listing,
    Note,
    PhotoRef,
    StatedSplit,
    folded,
    name_of,
    stem_of,
)
from stylecap.data.own.delimited import read_delimited
from stylecap.data.text_files import first_characters, published_json, read_lines
from stylecap.errors import InputError
from stylecap.store.manifest import FACTUAL, Skipped, Split
from stylecap.text.non_captions import why_flagged


def read_karpathy(
    listing: Listing,
    file: str,
    photo_of: Callable[[Listing, str], PhotoRef],
    style_of: Callable[[Mapping[str, Any]], str] = lambda sentence: FACTUAL,
) -> Entries:
    """`restval` trains, as is usual."""
    with published_json(listing.root / file, "Karpathy's split files") as content:
        for number, record in enumerate(content["images"], start=1):
            photo, place = photo_of(listing, record["filename"]), f"image {number}"
            split = SPLIT_NAMES[record["split"]]
            for sentence in record["sentences"]:
                yield Entry(file, place, photo, style_of(sentence), sentence["raw"].strip(), split)


# COCO's captions, and SentiCap, which describes some of COCO's photos again.


KARPATHY_LISTS: dict[str, Split] = {"coco_val.txt": "val", "coco_test.txt": "test"}
_OFFICIAL = [f"captions_{part}{year}.json" for year in (2014, 2017) for part in ("train", "val")]
_SENTIMENTS = {0: "negative", 1: "positive"}


def find_coco(listing: Listing) -> list[str]:
    return [file for name in ("dataset_coco.json", *_OFFICIAL) if (file := listing.find(name))]


def find_senticap(listing: Listing) -> list[str]:
    return listing.named("senticap_dataset.json")


def read_coco(listing: Listing, files: Sequence[str]) -> Entries:
    """Karpathy's file if it is there, else one year's official files: both years hold the same."""
    if folded(name_of(files[0])) == "dataset_coco.json":
        yield Note(f"COCO's captions and split come from {files[0]}")
        yield from read_karpathy(listing, files[0], coco_photo)
        return
    by_year = [[file for file in files if year in name_of(file)] for year in ("2014", "2017")]
    chosen = max(by_year, key=len)
    listed = _karpathy_lists(listing)
    unlisted: Sequence[StatedSplit]
    if listed:
        how, unlisted = "Karpathy's lists give the split", ["train"] * len(chosen)
    elif len(chosen) == 2:
        how, unlisted = "the seed halves its val photos into val and test", ["train", "held_out"]
    else:
        how, unlisted = "the seed gives the split", [None]
    yield Note(f"COCO's captions come from {' and '.join(chosen)}; {how}")
    for file, claim in zip(chosen, unlisted, strict=True):
        yield from _read_official(listing, file, listed, claim)


def read_senticap(listing: Listing, files: Sequence[str]) -> Entries:
    def sentiment(sentence: Mapping[str, Any]) -> str:
        return _SENTIMENTS[sentence["sentiment"]]

    yield Note(f"SentiCap's captions and split come from {files[0]}")
    yield from read_karpathy(listing, files[0], coco_photo, sentiment)


def coco_photo(listing: Listing, name: str, alias: str | None = None) -> PhotoRef:
    """A photo has the same number in the 2014 and 2017 releases, under different names."""
    digits = stem_of(name).rpartition("_")[2]
    if not digits.isdecimal():
        return listing.photo(f"coco:{name}", name_of(name))
    plain = f"{int(digits):012d}.jpg"
    names = (name_of(name), plain, f"COCO_val2014_{plain}", f"COCO_train2014_{plain}")
    return listing.photo(f"coco:{int(digits)}", *names, alias=alias)


def _karpathy_lists(listing: Listing) -> dict[str, Split]:
    files = {split: file for name, split in KARPATHY_LISTS.items() if (file := listing.find(name))}
    if len(files) < len(KARPATHY_LISTS):
        return {}
    return {
        coco_photo(listing, name).key: split
        for split, file in files.items()
        for _, name in read_lines(listing.root / file)
    }


def _read_official(
    listing: Listing, file: str, listed: Mapping[str, Split], unlisted: StatedSplit
) -> Entries:
    with published_json(listing.root / file, "COCO's captions") as content:
        photos = {
            image["id"]: coco_photo(listing, image["file_name"], _flickr_key(image))
            for image in content["images"]
        }
        for number, annotation in enumerate(content["annotations"], start=1):
            photo, text = photos[annotation["image_id"]], annotation["caption"].strip()
            split = listed.get(photo.key, unlisted)
            if reason := why_flagged(annotation):
                yield Skipped("caption", file, f"annotation {number}", reason, None)
            else:
                yield Entry(file, f"annotation {number}", photo, FACTUAL, text, split)


def _flickr_key(image: Mapping[str, Any]) -> str | None:
    """COCO's photos come from Flickr too, and so may be in Flickr30k."""
    found = re.search(r"/(\d+)_\w+\.jpg$", image.get("flickr_url") or "")
    return f"flickr:{found[1]}" if found else None


# PERSONALITY-CAPTIONS: one comment on each YFCC100M photo, in one of 215 traits.


_FILES = (("train.json",), ("val.json", "valid.json"), ("test.json",))
_RECORD_BYTES = 200_000  # a test record lists 500 candidates, which may come before its other keys


def find_personality_captions(listing: Listing) -> list[str]:
    def is_ours(file: str) -> bool:
        start = first_characters(listing.root / file, _RECORD_BYTES)
        return '"image_hash"' in start and '"personality"' in start

    found = (next(filter(is_ours, listing.named(*names)), None) for names in _FILES)
    return [file for file in found if file]


def read_personality_captions(listing: Listing, files: Sequence[str]) -> Entries:
    """A test record's `additional_comments` are its further references."""
    yield Note(f"PERSONALITY-CAPTIONS comes from {', '.join(files)}")
    for file in files:
        split = SPLIT_NAMES[folded(stem_of(file))]
        with published_json(listing.root / file, "PERSONALITY-CAPTIONS") as records:
            for number, record in enumerate(records, start=1):
                photo = listing.photo(f"yfcc:{record['image_hash']}", f"{record['image_hash']}.jpg")
                trait = record["personality"].strip()
                for text in (record["comment"], *(record.get("additional_comments") or ())):
                    yield Entry(file, f"record {number}", photo, trait, text.strip(), split)


# MSVD-CN: factual Chinese captions for the clips of MSVD (Chen and Dolan, 2011).
#
# The split is the usual one: clips 1 to 1,200 train, the next 100 validate, and the last 670 test.


CAPTIONS, MAPPING = "msvd_cn_captions_release_utf8.csv", "youtube_mapping.txt"
COLUMNS = "video_id", "sentence"


def find_msvd_cn(listing: Listing) -> list[str]:
    return listing.named(CAPTIONS)


def read_msvd_cn(listing: Listing, files: Sequence[str]) -> Entries:
    """A clip goes by its YouTube name, as in MSVD's archive, or by its number."""
    file, stems = files[0], {}
    if mapping := listing.find(MAPPING):
        lines = (line.split() for _, line in read_lines(listing.root / mapping))
        stems = {words[-1]: words[0] for words in lines}
    else:
        yield Note(f"{MAPPING} is not here, so only clips named as vid1.mp4 is can be found")
    sheet = read_delimited(listing.root / file)
    if not set(COLUMNS) <= set(sheet.header):
        raise InputError(listing.root / file, f"expected the columns {' and '.join(COLUMNS)}")
    for place, cells in sheet.rows:
        name, text = (cells[sheet.header.index(column)].strip() for column in COLUMNS)
        if found := re.fullmatch(r"(vid(\d+))(?:\.\w+)?", name):
            clip = _clip(listing, found[1], stems.get(found[1], found[1]))
            yield Entry(file, place, clip, FACTUAL, text, _split(int(found[2])))
        else:
            yield Skipped("caption", file, place, "the row names no clip", None)


def _clip(listing: Listing, number: str, stem: str) -> PhotoRef:
    names = (f"{name}.{suffix}" for name in (stem, number) for suffix in ("avi", "mp4"))
    return listing.photo(f"msvd:{number}", *names)


def _split(number: int) -> Split:
    return "train" if number <= 1200 else "val" if number <= 1300 else "test"
