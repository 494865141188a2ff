"""Turns each photo into a grid of features."""

from pathlib import Path

from stages import run_stage, skip
from stylecap import paths
from stylecap.config import Params
from stylecap.store.manifest import read_photos
from stylecap.vision.features import extract_features


def main(params: Params) -> None:
    updown = params.updown.reads == "features" and not params.describe.model
    wanted = params.methods.saco or params.methods.baselines or updown
    if params.features.backend == "none" or not wanted:
        skip("`features.backend` is none, or no method reads grids.", paths.FEATURES)
        return
    photos = read_photos(paths.PHOTOS)
    root, out = Path(params.data.root), paths.GRIDS
    extract_features(photos, root, out, params.features, params.data.seed, params.device)


if __name__ == "__main__":
    run_stage(main, multiprocess=True)
