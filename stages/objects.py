"""Detects the objects in each photo."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.store.manifest import read_photos
from stylecap.vision.objects import detect_objects


def main(params: Params) -> None:
    photos = read_photos(Path("data/prepared/images.jsonl"))
    out = Path("data/objects/objects.h5")
    detect_objects(photos, Path(params.data.root), out, params.objects, params.device)


if __name__ == "__main__":
    run_stage(main)
