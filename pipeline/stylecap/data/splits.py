"""Which split a photo is in.

A photo is in the strictest split that any source gives it or a copy of it, so a held-out photo
never trains. Where no source says, a seeded hash of its name decides, so new rows move no photo.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from stylecap.config import DataSettings
from stylecap.data.entries import PhotoRef, StatedSplit, folded
from stylecap.store.manifest import Split

STRICTEST_FIRST: tuple[Split, ...] = ("test", "val", "train")


@dataclass(eq=False, slots=True)
class StatedPhoto:
    """A photo, with all that the sources say of it."""

    ref: PhotoRef
    source: str
    file: str  # the file that names it first, and the place there
    place: str | None
    marks: set[str] = field(default_factory=set)  # keys and hashes: copies have one in common
    claims: set[StatedSplit] = field(default_factory=set)
    sha256: str | None = None
    problem: str | None = None
    split: Split = "train"
    held_out: bool = False  # by a source, as opposed to the seed


def draw(name: str, seed: int) -> float:
    """A number in [0, 1) that only the name and the seed decide."""
    digest = hashlib.sha256(f"{seed}:{name}".encode(errors="replace")).digest()
    return (int.from_bytes(digest[:8]) >> 11) / 2**53


def text_split(text: str, settings: DataSettings) -> Split:
    """Text that has no photo cannot be scored, so none of it is kept for the test."""
    return "val" if draw(text.casefold(), settings.seed) < settings.val_share else "train"


def assign_splits(photos: Collection[StatedPhoto], settings: DataSettings) -> None:
    """Sets each photo's split. Validation and test get a photo each, if training can spare it."""
    claimed = {claim for photo in photos for claim in photo.claims}
    # A table with only `train` and `test` still needs validation photos: training gives them up.
    carved = set() if "held_out" in claimed else {"val", "test"} - claimed
    movable: list[tuple[float, list[StatedPhoto]]] = []
    for group in _copies(photos):
        claims = {claim for photo in group for claim in photo.claims}
        # A copy tends to have the longer name, so that adding one leaves the draw as it was.
        name = min((photo.ref.key for photo in group), key=lambda key: (len(key), key))
        number = draw(folded(name), settings.seed)
        split = _choose(claims, number, carved, settings)
        held_out = bool(claims & {"val", "test"})
        for photo in group:
            photo.split, photo.held_out = split, held_out
        if not held_out and not all(photo.problem for photo in group):
            movable.append((number, group))
    movable.sort(key=lambda pair: pair[0])
    _fill_empty_splits(photos, [group for _, group in movable], carved)


def _choose(
    claims: set[StatedSplit], number: float, carved: set[str], settings: DataSettings
) -> Split:
    drawn: Split = "train"
    if number < settings.test_share:
        drawn = "test"
    elif number >= 1 - settings.val_share:
        drawn = "val"
    for split in STRICTEST_FIRST:
        if split in claims:
            return drawn if split == "train" and drawn in carved else split
    if "held_out" in claims:
        return "test" if number < 0.5 else "val"
    return drawn


def _fill_empty_splits(
    photos: Iterable[StatedPhoto], movable: list[list[StatedPhoto]], carved: set[str]
) -> None:
    """In a small data set, the photo whose draw came nearest to an empty split moves into it."""
    sizes = dict.fromkeys(STRICTEST_FIRST, 0)
    for photo in photos:
        sizes[photo.split] += not photo.problem
    for split in STRICTEST_FIRST:
        for group in reversed(movable) if split == "val" else movable:
            if sizes[split]:
                break
            usable = sum(not photo.problem for photo in group)
            claims = {claim for photo in group for claim in photo.claims}
            barred = "held_out" in claims if split == "train" else "train" in claims
            if sizes[group[0].split] > usable and (split in carved or not barred):
                sizes[group[0].split] -= usable
                sizes[split] += usable
                for photo in group:
                    photo.split = split


def _copies(photos: Collection[StatedPhoto]) -> list[list[StatedPhoto]]:
    """Groups the photos that share a mark, directly or through other photos."""
    by_mark = defaultdict(list)
    for photo in photos:
        for mark in photo.marks:
            by_mark[mark].append(photo)
    groups, seen = [], set()
    for first in photos:
        if first in seen:
            continue
        seen.add(first)
        group = [first]
        for photo in group:
            for mark in photo.marks:
                fresh = [other for other in by_mark.pop(mark, []) if other not in seen]
                seen.update(fresh)
                group.extend(fresh)
        groups.append(group)
    return groups
