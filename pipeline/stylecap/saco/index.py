"""The `index` stage: it chooses SACO's training triplets, and indexes them for the first epoch.

Beside the FAISS index lies a JSON file that names the caption of each row. Beyond the paper,
data/curation.py can leave captions out and add a teacher's.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stylecap.config import IndexSettings
from stylecap.data.curation import left_out, teacher_captions
from stylecap.errors import InputError, StylecapError
from stylecap.saco.retrieval import TripletIndex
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
    return _read_rows(rows).get("left_out", {})


def read_added(rows: Path) -> list[Caption]:
    """The teacher's captions, which the index has and the manifest lacks."""
    return [Caption(**row) for row in _read_rows(rows).get("added", [])]


def indexed_triplets(captions: Sequence[Caption], rows: Path) -> list[Caption]:
    """The triplets that SACO's first phase learns from, in the order of the index."""
    return training_triplets([*captions, *read_added(rows)], read_left_out(rows))


def load_object_index(path: Path, rows: Path, triplets: Sequence[Caption]) -> TripletIndex:
    about = _read_rows(rows)
    if about["captions"] != [caption.id for caption in triplets]:
        raise InputError(rows, "the index was built from other captions: build it again")
    return TripletIndex.load(path, len(about["classes"]))


def _read_rows(path: Path) -> dict[str, Any]:
    about = read_json(path)
    check_stamp(path, about, FORMAT, VERSION)
    return about
