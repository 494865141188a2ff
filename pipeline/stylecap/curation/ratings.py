"""Leaving out training captions that were rated low, and factual ones beyond a number."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from stylecap.curation.tables import read_table
from stylecap.errors import InputError
from stylecap.store.cache import key_of
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.store.subsets import fixed_subset

RATINGS = Path(__file__).with_name("ratings")  # a table for a source, named after it
COLUMNS = ("caption", "rating")

log = logging.getLogger(__name__)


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
    for place, row in read_table(path, COLUMNS):
        name, cell = (row[column].strip() for column in COLUMNS)
        if not cell.isdecimal():
            raise InputError(path, f"`{cell}` is not a rating, such as 0 or 3", place=place)
        ratings[name] = int(cell)
    return ratings
