"""MSVD-CN: factual Chinese captions for the clips of MSVD (Chen and Dolan, 2011).

The split is the usual one: clips 1 to 1,200 train, the next 100 validate, and the last 670 test.
"""

import re
from collections.abc import Sequence

from stylecap.data.entries import Entries, Entry, Listing, Note, PhotoRef
from stylecap.data.own.delimited import read_delimited
from stylecap.data.text_files import read_lines
from stylecap.errors import InputError
from stylecap.store.manifest import FACTUAL, Skipped, Split

MAPPING = "youtube_mapping.txt"
COLUMNS = "video_id", "sentence"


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
