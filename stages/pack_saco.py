"""Finishes SACO: the trained network, with how it is to write."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.packing import pack_model
from stylecap.saco.retrieval import read_added, read_left_out
from stylecap.store.manifest import read_captions, read_photos


def main(params: Params) -> None:
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    trained, out = Path("models/saco_finetune"), Path("models/saco")
    classifiers, grids = Path("models/classifiers"), Path("data/features/grid.h5")
    rows = Path("data/index/rows.json")
    captions, left_out = captions + read_added(rows), read_left_out(rows)
    photos = read_photos(Path("data/prepared/images.jsonl"))
    settings = params.generate.saco
    made_with = {"data": params.data, "objects": params.objects, "index": params.index}
    pack_model(trained, out, settings, captions, classifiers, grids, left_out, photos, made_with)


if __name__ == "__main__":
    run_stage(main)
