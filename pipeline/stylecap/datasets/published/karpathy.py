"""Karpathy's JSON, in which COCO, Flickr8k, Flickr30k and SentiCap all come."""

from collections.abc import Callable, Mapping
from typing import Any

from stylecap.datasets.entries import SPLIT_NAMES, Entry, PhotoRef, Reading
from stylecap.datasets.json_values import published_json
from stylecap.datasets.listing import Listing
from stylecap.store.manifest import FACTUAL


def read_karpathy(
    listing: Listing,
    file: str,
    photo_of: Callable[[Listing, str], PhotoRef],
    style_of: Callable[[Mapping[str, Any]], str] = lambda sentence: FACTUAL,
) -> Reading:
    """`restval` trains, as is usual."""
    with published_json(listing.root / file, "Karpathy's split files") as content:
        for number, record in enumerate(content["images"], start=1):
            photo, place = photo_of(listing, record["filename"]), f"image {number}"
            split = SPLIT_NAMES[record["split"]]
            for sentence in record["sentences"]:
                yield Entry(file, place, photo, style_of(sentence), sentence["raw"].strip(), split)
