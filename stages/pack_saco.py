"""Finishes SACO: the trained network, with how it is to write."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.decoding.packing import pack_model
from stylecap.store.manifest import read_captions


def main(params: Params) -> None:
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    trained, out = Path("models/saco_finetune"), Path("models/saco")
    classifiers, grids = Path("models/classifiers"), Path("data/features/grid.h5")
    pack_model(trained, out, params.generate.saco, captions, classifiers, grids)


if __name__ == "__main__":
    run_stage(main)
