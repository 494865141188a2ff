"""Finishes one of the LSTM baselines: the trained network, with how it is to write."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.packing import pack_model
from stylecap.store.manifest import read_captions, read_photos


def main(params: Params, method: str) -> None:
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    trained, out = Path(f"models/baseline_finetune/{method}"), Path(f"models/baselines/{method}")
    photos = read_photos(Path("data/prepared/images.jsonl"))
    classifiers, settings = Path("models/classifiers"), params.generate.baseline
    made_with = {"data": params.data}
    pack_model(trained, out, settings, captions, classifiers, photos=photos, made_with=made_with)


if __name__ == "__main__":
    run_stage(main)
