"""Detects the objects in each photo."""

from pathlib import Path

from stages import Params, run_stage, skip
from stylecap.store.manifest import read_photos
from stylecap.vision.objects import detect_objects


def main(params: Params) -> None:
    if not (params.methods.saco or (params.methods.memcap and params.updown.reads == "objects")):
        skip("No method that is switched on reads objects.", Path("data/objects"))
        return
    photos = read_photos(Path("data/prepared/images.jsonl"))
    out = Path("data/objects/objects.h5")
    detect_objects(photos, Path(params.data.root), out, params.objects, params.device)


if __name__ == "__main__":
    run_stage(main, shared=True)
