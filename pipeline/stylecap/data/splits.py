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
    identities: set[str] = field(default_factory=set)  # keys and hashes, which copies share
    stated_splits: set[StatedSplit] = field(default_factory=set)
    sha256: str | None = None
    problem: str | None = None
    split: Split = "train"
    held_out: bool = False  # whether a source, not the seed, put it in val or test


def assign_splits(photos: Collection[StatedPhoto], settings: DataSettings) -> None:
    """Sets each photo's split. Validation and test get a photo each, if training can spare it."""
    all_stated = {stated for photo in photos for stated in photo.stated_splits}
    # A table with only `train` and `test` still needs validation photos: training gives them up.
    taken_from_train = set() if "held_out" in all_stated else {"val", "test"} - all_stated
    movable: list[tuple[float, list[StatedPhoto]]] = []
    for group in _groups_of_copies(photos):
        stated_splits = {stated for photo in group for stated in photo.stated_splits}
        # A copy tends to have the longer name, so that adding one leaves the draw as it was.
        name = min((photo.ref.key for photo in group), key=lambda key: (len(key), key))
        number = hashed_fraction(folded(name), settings.seed)
        split = _choose_split(stated_splits, number, taken_from_train, settings)
        held_out = bool(stated_splits & {"val", "test"})
        for photo in group:
            photo.split, photo.held_out = split, held_out
        if not held_out and not all(photo.problem for photo in group):
            movable.append((number, group))
    movable.sort(key=lambda pair: pair[0])
    _fill_empty_splits(photos, [group for _, group in movable], taken_from_train)


def text_split(text: str, settings: DataSettings) -> Split:
    """Text that has no photo cannot be scored, so none of it is kept for the test."""
    return (
        "val" if hashed_fraction(text.casefold(), settings.seed) < settings.val_share else "train"
    )


def hashed_fraction(name: str, seed: int) -> float:
    """A number in [0, 1) that only the name and the seed decide."""
    digest = hashlib.sha256(f"{seed}:{name}".encode(errors="replace")).digest()
    return (int.from_bytes(digest[:8]) >> 11) / 2**53


def _choose_split(
    stated_splits: set[StatedSplit],
    number: float,
    taken_from_train: set[str],
    settings: DataSettings,
) -> Split:
    """The strictest of the stated splits. Where none is stated, the hashed `number` decides."""
    drawn: Split = "train"
    if number < settings.test_share:
        drawn = "test"
    elif number >= 1 - settings.val_share:
        drawn = "val"
    for split in STRICTEST_FIRST:
        if split in stated_splits:
            return drawn if split == "train" and drawn in taken_from_train else split
    if "held_out" in stated_splits:
        return "test" if number < 0.5 else "val"
    return drawn


def _fill_empty_splits(
    photos: Iterable[StatedPhoto], movable: list[list[StatedPhoto]], taken_from_train: set[str]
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
            stated_splits = {stated for photo in group for stated in photo.stated_splits}
            barred = "held_out" in stated_splits if split == "train" else "train" in stated_splits
            if sizes[group[0].split] > usable and (split in taken_from_train or not barred):
                sizes[group[0].split] -= usable
                sizes[split] += usable
                for photo in group:
                    photo.split = split


def _groups_of_copies(photos: Collection[StatedPhoto]) -> list[list[StatedPhoto]]:
    """Groups the photos that share an identity, directly or through other photos."""
    by_identity = defaultdict(list)
    for photo in photos:
        for identity in photo.identities:
            by_identity[identity].append(photo)
    groups, seen = [], set()
    for first in photos:
        if first in seen:
            continue
        seen.add(first)
        group = [first]
        for photo in group:
            for identity in photo.identities:
                fresh = [other for other in by_identity.pop(identity, []) if other not in seen]
                seen.update(fresh)
                group.extend(fresh)
        groups.append(group)
    return groups
