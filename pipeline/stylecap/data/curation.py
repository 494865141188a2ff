"""Changes to the training captions, from CSV tables that are named after a source.

The tables in ratings/ let poor captions be left out. Those in endings/ add captions: each row gives
a factual caption a stylized ending that a teacher model wrote.
"""

import csv
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stylecap.errors import InputError
from stylecap.store.cache import fixed_subset, key_of
from stylecap.store.manifest import FACTUAL, Caption

log = logging.getLogger(__name__)

RATINGS = Path(__file__).with_name("ratings")  # a table for a source, named after it
RATING_COLUMNS = ("caption", "rating")

ENDINGS = Path(__file__).with_name("endings")  # a table for a source, named after it
ENDING_COLUMNS = ("caption", "style", "ending")


def left_out(
    triplets: Sequence[Caption],
    min_rating: int,
    factual_per_photo: int | None,
    folder: Path = RATINGS,
) -> dict[str, str]:
    """The captions to leave out, by id, each with the reason.

    They are those rated under `min_rating`, and a photo's factual captions beyond
    `factual_per_photo`. A caption that has no rating is kept.
    """
    reasons = {}
    for source in sorted({caption.source for caption in triplets}) if min_rating else ():
        ratings = read_ratings(path := folder / f"{source}.csv")
        if ratings and not ratings.keys() & {caption.id for caption in triplets}:
            log.warning("%s rates no training caption", path)
        for caption in (caption for caption in triplets if caption.source == source):
            rating = ratings.get(caption.id, min_rating)
            if rating < min_rating:
                reasons[caption.id] = f"rated {rating}"
    factual = defaultdict(list)
    for caption in triplets:
        if caption.style == FACTUAL and caption.id not in reasons:
            factual[caption.image].append(caption.id)
    for ids in factual.values() if factual_per_photo else ():
        kept = fixed_subset(ids, factual_per_photo or len(ids))
        reasons |= {name: "one more factual caption" for name in ids if name not in kept}
    for reason, count in sorted(Counter(reasons.values()).items()):
        log.info("left out of %d training captions: %d (%s)", len(triplets), count, reason)
    return reasons


def best_rated(captions: Sequence[Caption], count: int, folder: Path = RATINGS) -> list[Caption]:
    """The `count` best-rated captions. A hash of the text decides among equal or absent ratings."""
    sources = {caption.source for caption in captions}
    ratings = {source: read_ratings(folder / f"{source}.csv") for source in sources}

    def rank(caption: Caption) -> tuple[int, str]:
        return -ratings[caption.source].get(caption.id, 0), key_of(caption.text)

    return sorted(captions, key=rank)[:count]


def read_ratings(path: Path) -> dict[str, int]:
    """The ratings in a table, by the caption's id."""
    ratings = {}
    for place, row in _read_csv(path, RATING_COLUMNS):
        name, cell = (row[column].strip() for column in RATING_COLUMNS)
        if not cell.isdecimal():
            raise InputError(path, f"`{cell}` is not a rating, such as 0 or 3", place=place)
        ratings[name] = int(cell)
    return ratings


def teacher_captions(triplets: Sequence[Caption], folder: Path = ENDINGS) -> list[Caption]:
    """A new caption for each row of the endings' tables that names one of `triplets` by its id."""
    by_id, styles = {c.id: c for c in triplets}, {c.style for c in triplets}
    added: dict[str, Caption] = {}
    for source in sorted({caption.source for caption in triplets}):
        rows, before = _read_csv(path := folder / f"{source}.csv", ENDING_COLUMNS), len(added)
        for place, row in rows:
            name, style, ending = (row[column].strip() for column in ENDING_COLUMNS)
            if style not in styles:
                raise InputError(path, f"the data have no style `{style}`", place=place)
            if not ending:
                raise InputError(path, "the ending is empty", place=place)
            if plain := by_id.get(name):
                own, text = key_of(name, style, ending)[:16], _with_ending(plain.text, ending)
                added[own] = replace(plain, id=own, style=style, text=text)
        if rows:
            log.info("added %d captions, from %d rows of %s", len(added) - before, len(rows), path)
    return list(added.values())


def _with_ending(text: str, ending: str) -> str:
    """The ending goes before the sentence's full stop."""
    body = text.rstrip(" .,!")
    return body + " " * ending[0].isalnum() + ending + text[len(body) :]


def _read_csv(path: Path, columns: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """Each row with its place. A source that has no table has no rows."""
    if not path.is_file():
        return []
    try:
        table = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines(), restval="")
    except UnicodeDecodeError as error:
        raise InputError(path, "not UTF-8 text") from error
    for column in columns:
        if column not in (table.fieldnames or ()):
            raise InputError(path, f"it needs a column `{column}`")
    rows = [(f"line {table.line_num}", row) for row in table]
    for place, row in rows:
        if None in row:
            raise InputError(path, "more cells than there are columns", place=place)
    return rows
