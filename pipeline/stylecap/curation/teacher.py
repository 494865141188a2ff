"""Further training captions: a photo's factual caption, with an ending that a teacher wrote."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stylecap.curation.tables import read_table
from stylecap.errors import InputError
from stylecap.store.cache import key_of
from stylecap.store.manifest import Caption

ENDINGS = Path(__file__).with_name("endings")  # a table for a source, named after it
COLUMNS = ("caption", "style", "ending")

log = logging.getLogger(__name__)


def teacher_captions(triplets: Sequence[Caption], folder: Path = ENDINGS) -> list[Caption]:
    """One for each row that names one of these captions by its id."""
    stems, styles = {c.id: c for c in triplets}, {c.style for c in triplets}
    added: dict[str, Caption] = {}
    for source in sorted({caption.source for caption in triplets}):
        rows, before = read_table(path := folder / f"{source}.csv", COLUMNS), len(added)
        for place, row in rows:
            name, style, ending = (row[column].strip() for column in COLUMNS)
            if style not in styles:
                raise InputError(path, f"the data have no style `{style}`", place=place)
            if not ending:
                raise InputError(path, "the ending is empty", place=place)
            if stem := stems.get(name):
                own, text = key_of(name, style, ending)[:16], _ended(stem.text, ending)
                added[own] = replace(stem, id=own, style=style, text=text)
        if rows:
            log.info("added %d captions, from %d rows of %s", len(added) - before, len(rows), path)
    return list(added.values())


def _ended(text: str, ending: str) -> str:
    """The ending goes before the sentence's full stop."""
    body = text.rstrip(" .,!")
    return body + " " * ending[0].isalnum() + ending + text[len(body) :]
