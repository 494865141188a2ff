"""The `index` stage: the first epoch's index, and the list of what its rows stand for."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stylecap.errors import InputError, StylecapError
from stylecap.retrieval.index import TripletIndex
from stylecap.retrieval.settings import IndexSettings
from stylecap.store.files import check_stamp, read_json, stamp, write_json
from stylecap.store.manifest import Caption
from stylecap.store.objects import Objects

FORMAT, VERSION = "index", 1


def training_triplets(captions: Sequence[Caption]) -> list[Caption]:
    """The training captions that have a photo, those of one photo side by side."""
    paired = [caption for caption in captions if caption.split == "train" and caption.image]
    if len({caption.image for caption in paired}) < 2:
        raise StylecapError(
            "SACO needs at least two training photos with captions. Add some, or switch it off "
            "with `methods.saco: []`."
        )
    return sorted(paired, key=lambda caption: (caption.image, caption.style, caption.text))


def build_object_index(
    captions: Sequence[Caption], objects: Objects, settings: IndexSettings, out: Path, rows: Path
) -> None:
    triplets = training_triplets(captions)
    found = objects.classes([str(caption.image) for caption in triplets])
    names = sorted(set().union(*found))
    TripletIndex.of_objects(found, names, np.random.default_rng(settings.seed)).save(out)
    ids = [caption.id for caption in triplets]
    write_json(rows, stamp(FORMAT, VERSION) | {"classes": names, "captions": ids})


def load_object_index(path: Path, rows: Path, triplets: Sequence[Caption]) -> TripletIndex:
    about = read_json(rows)
    check_stamp(rows, about, FORMAT, VERSION)
    if about["captions"] != [caption.id for caption in triplets]:
        raise InputError(rows, "the index was built from other captions: build it again")
    return TripletIndex.load(path, len(about["classes"]))
