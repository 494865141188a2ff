"""PERSONALITY-CAPTIONS: one comment on each YFCC100M photo, in one of 215 traits."""

from collections.abc import Sequence

from stylecap.data.entries import SPLIT_NAMES, Entries, Entry, Listing, Note, folded, stem_of
from stylecap.data.text_files import first_characters, published_json

_FILES = (("train.json",), ("val.json", "valid.json"), ("test.json",))
_RECORD_BYTES = 200_000  # a test record lists 500 candidates, which may come before its other keys


def read_personality_captions(listing: Listing, files: Sequence[str]) -> Entries:
    """Yields an entry for each comment. A test record has several, which are its references."""
    yield Note(f"PERSONALITY-CAPTIONS comes from {', '.join(files)}")
    for file in files:
        split = SPLIT_NAMES[folded(stem_of(file))]
        with published_json(listing.root / file, "PERSONALITY-CAPTIONS") as records:
            for number, record in enumerate(records, start=1):
                photo = listing.photo(f"yfcc:{record['image_hash']}", f"{record['image_hash']}.jpg")
                trait = record["personality"].strip()
                for text in (record["comment"], *(record.get("additional_comments") or ())):
                    yield Entry(file, f"record {number}", photo, trait, text.strip(), split)


def find_personality_captions(listing: Listing) -> list[str]:
    """Looks inside the files, since their names are too common to tell the data set by."""

    def is_ours(file: str) -> bool:
        start = first_characters(listing.root / file, _RECORD_BYTES)
        return '"image_hash"' in start and '"personality"' in start

    found = (next(filter(is_ours, listing.named(*names)), None) for names in _FILES)
    return [file for file in found if file]
