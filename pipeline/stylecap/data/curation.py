"""Leaving out training captions that were rated low, and factual ones beyond a number."""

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


# The small CSV tables in which captions are rated, or given endings.


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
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


RATINGS = Path(__file__).with_name("ratings")  # a table for a source, named after it
RATING_COLUMNS = ("caption", "rating")


def left_out(
    triplets: Sequence[Caption],
    min_rating: int,
    factual_per_photo: int | None,
    folder: Path = RATINGS,
) -> dict[str, str]:
    """The reason for each caption, by its id. A caption that has no rating is kept."""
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
    """At most `count`. Among equals, and where there are no ratings, their text alone decides."""
    sources = {caption.source for caption in captions}
    ratings = {source: read_ratings(folder / f"{source}.csv") for source in sources}

    def rank(caption: Caption) -> tuple[int, str]:
        return -ratings[caption.source].get(caption.id, 0), key_of(caption.text)

    return sorted(captions, key=rank)[:count]


def read_ratings(path: Path) -> dict[str, int]:
    """By the caption's id."""
    ratings = {}
    for place, row in read_table(path, RATING_COLUMNS):
        name, cell = (row[column].strip() for column in RATING_COLUMNS)
        if not cell.isdecimal():
            raise InputError(path, f"`{cell}` is not a rating, such as 0 or 3", place=place)
        ratings[name] = int(cell)
    return ratings


# Further training captions: a photo's factual caption, with an ending that a teacher wrote.


ENDINGS = Path(__file__).with_name("endings")  # a table for a source, named after it
ENDING_COLUMNS = ("caption", "style", "ending")


def teacher_captions(triplets: Sequence[Caption], folder: Path = ENDINGS) -> list[Caption]:
    """One for each row that names one of these captions by its id."""
    stems, styles = {c.id: c for c in triplets}, {c.style for c in triplets}
    added: dict[str, Caption] = {}
    for source in sorted({caption.source for caption in triplets}):
        rows, before = read_table(path := folder / f"{source}.csv", ENDING_COLUMNS), len(added)
        for place, row in rows:
            name, style, ending = (row[column].strip() for column in ENDING_COLUMNS)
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
