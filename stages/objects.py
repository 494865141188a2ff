"""Detects the objects in each photo."""

from pathlib import Path

from stages import run_stage, skip
from stylecap import paths
from stylecap.config import Params
from stylecap.store.manifest import read_photos
from stylecap.vision.objects import detect_objects


def main(params: Params) -> None:
    if not (params.methods.saco or (params.methods.memcap and params.updown.reads == "objects")):
        skip("No method that is switched on reads objects.", paths.OBJECTS)
        return
    photos = read_photos(paths.PHOTOS)
    out = paths.DETECTIONS
    detect_objects(photos, Path(params.data.root), out, params.objects, params.device)


if __name__ == "__main__":
    run_stage(main, multiprocess=True)
