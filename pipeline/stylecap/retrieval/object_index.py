"""The `index` stage: the first epoch's index, and the list of what its rows stand for."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from stylecap.curation.ratings import left_out
from stylecap.curation.teacher import teacher_captions
from stylecap.errors import InputError, StylecapError
from stylecap.retrieval.index import TripletIndex
from stylecap.retrieval.settings import IndexSettings
from stylecap.store.files import check_stamp, read_json, stamp, write_json
from stylecap.store.manifest import Caption
from stylecap.store.objects import Objects

FORMAT, VERSION = "index", 1


def training_triplets(captions: Sequence[Caption], without: Collection[str] = ()) -> list[Caption]:
    """The training captions that have a photo, those of one photo side by side."""
    paired = [c for c in captions if c.split == "train" and c.image and c.id not in without]
    if len({caption.image for caption in paired}) < 2:
        raise StylecapError(
            "SACO needs at least two training photos with captions. Add some, or switch it off "
            "with `methods.saco: []`."
        )
    return sorted(paired, key=lambda caption: (caption.image, caption.style, caption.text))


def build_object_index(
    captions: Sequence[Caption], objects: Objects, settings: IndexSettings, out: Path, rows: Path
) -> None:
    paired = training_triplets(captions)
    reasons = left_out(paired, settings.min_rating, settings.factual_per_photo)
    added = teacher_captions(paired) if settings.teacher else []
    lost = {c.style for c in paired} - {c.style for c in paired + added if c.id not in reasons}
    if lost:
        raise StylecapError(f"no `{min(lost)}` caption is rated so high: lower `index.min_rating`")
    triplets = training_triplets(paired + added, reasons)
    found = objects.classes([str(caption.image) for caption in triplets])
    names = sorted(set().union(*found))
    TripletIndex.of_objects(found, names, np.random.default_rng(settings.seed)).save(out)
    ids = [caption.id for caption in triplets]
    about = {"classes": names, "captions": ids, "left_out": reasons, "added": [*map(vars, added)]}
    write_json(rows, stamp(FORMAT, VERSION) | about)


def read_left_out(rows: Path) -> dict[str, str]:
    """Why each training caption that the index lacks was left out, by its id."""
    about = read_json(rows)
    check_stamp(rows, about, FORMAT, VERSION)
    return about.get("left_out", {})


def read_added(rows: Path) -> list[Caption]:
    """The teacher's captions, which the index has and the manifest lacks."""
    about = read_json(rows)
    check_stamp(rows, about, FORMAT, VERSION)
    return [Caption(**row) for row in about.get("added", [])]


def indexed_triplets(captions: Sequence[Caption], rows: Path) -> list[Caption]:
    """What SACO's first phase learns from, in the order of the index."""
    return training_triplets([*captions, *read_added(rows)], read_left_out(rows))


def load_object_index(path: Path, rows: Path, triplets: Sequence[Caption]) -> TripletIndex:
    about = read_json(rows)
    check_stamp(rows, about, FORMAT, VERSION)
    if about["captions"] != [caption.id for caption in triplets]:
        raise InputError(rows, "the index was built from other captions: build it again")
    return TripletIndex.load(path, len(about["classes"]))
