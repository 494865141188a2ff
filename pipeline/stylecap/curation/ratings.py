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
PHOTO = "image"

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
        used = {style for _, style in ratings.keys() & {(c.image, c.style) for c in triplets}}
        for style in sorted({style for _, style in ratings} - used):
            log.warning("%s: the column `%s` rates no training caption", path, style)
        for caption in (caption for caption in triplets if caption.source == source):
            rating = ratings.get((str(caption.image), caption.style), min_rating)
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
        rating = ratings[caption.source].get((str(caption.image), caption.style), 0)
        return -rating, key_of(caption.text)

    return sorted(captions, key=rank)[:count]


def read_ratings(path: Path) -> dict[tuple[str, str], int]:
    """By photo and style, from a column `image` and a column for each style."""
    ratings = {}
    for place, row in read_table(path, [PHOTO]):
        photo = row.pop(PHOTO)
        for style, cell in row.items():
            if cell.strip() and not cell.strip().isdecimal():
                raise InputError(path, f"`{cell}` is not a rating, such as 0 or 3", place=place)
            if cell.strip():
                ratings[photo, style.strip().lower()] = int(cell)
    return ratings
