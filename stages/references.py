"""Writes the held-out captions as COCO annotations, for `stylecap score` and for other tools."""

from stages import run_stage, skip
from stylecap import paths
from stylecap.config import Params
from stylecap.eval.files import write_annotations
from stylecap.store.manifest import read_captions, read_photos


def main(params: Params) -> None:
    photos = read_photos(paths.PHOTOS)
    captions = read_captions(paths.CAPTIONS)
    if not write_annotations(paths.REFERENCES, photos, captions):
        skip("No validation or test photo has a caption.", paths.REFERENCES)


if __name__ == "__main__":
    run_stage(main)
