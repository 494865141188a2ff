"""COCO's captions, and SentiCap, which describes some of COCO's photos again.

Both come in Karpathy's JSON format, and so may the Flickr data sets.
"""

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
from stylecap.data.text_files import published_json, read_lines
from stylecap.store.manifest import FACTUAL, Skipped, Split
from stylecap.text.non_captions import why_flagged

KARPATHY_LISTS: dict[str, Split] = {"coco_val.txt": "val", "coco_test.txt": "test"}
_OFFICIAL = [f"captions_{part}{year}.json" for year in (2014, 2017) for part in ("train", "val")]
_SENTIMENTS = {0: "negative", 1: "positive"}


def find_coco(listing: Listing) -> list[str]:
    return [file for name in ("dataset_coco.json", *_OFFICIAL) if (file := listing.find(name))]


def read_coco(listing: Listing, files: Sequence[str]) -> Entries:
    """Reads Karpathy's file if it is there, else one year's official files: both years agree."""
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
    for file, split in zip(chosen, unlisted, strict=True):
        yield from _read_official(listing, file, listed, split)


def read_senticap(listing: Listing, files: Sequence[str]) -> Entries:
    def sentiment(sentence: Mapping[str, Any]) -> str:
        return _SENTIMENTS[sentence["sentiment"]]

    yield Note(f"SentiCap's captions and split come from {files[0]}")
    yield from read_karpathy(listing, files[0], coco_photo, sentiment)


def read_karpathy(
    listing: Listing,
    file: str,
    photo_of: Callable[[Listing, str], PhotoRef],
    style_of: Callable[[Mapping[str, Any]], str] = lambda sentence: FACTUAL,
) -> Entries:
    """Reads a file in Karpathy's format. Its `restval` photos are trained on, as is usual."""
    with published_json(listing.root / file, "Karpathy's split files") as content:
        for number, record in enumerate(content["images"], start=1):
            photo, place = photo_of(listing, record["filename"]), f"image {number}"
            split = SPLIT_NAMES[record["split"]]
            for sentence in record["sentences"]:
                yield Entry(file, place, photo, style_of(sentence), sentence["raw"].strip(), split)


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
