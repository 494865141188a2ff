"""Flickr8k-CN (Li et al., 2016): five factual Chinese captions for each of Flickr8k's photos."""

import re
from collections.abc import Sequence

from stylecap.datasets.charsets import read_lines
from stylecap.datasets.entries import Entry, Note, Reading, counted
from stylecap.datasets.listing import Listing
from stylecap.datasets.published.flickr import flickr_photo, flickrstyle_splits
from stylecap.store.manifest import FACTUAL, Skipped

CAPTIONS = "flickr8kzhc.caption.txt"
_LINE = re.compile(r"(\S+?\.jpg)#zh\w#\d+\s*(.*)")


def find_flickr8k_cn(listing: Listing) -> list[str]:
    return listing.named(CAPTIONS)


def read_flickr8k_cn(listing: Listing, files: Sequence[str]) -> Reading:
    """FlickrStyle's photos in its split, so that no model of either has seen the other's test."""
    splits, others = flickrstyle_splits(listing), set()
    for place, line in read_lines(listing.root / files[0]):
        if not (found := _LINE.fullmatch(line)):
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
