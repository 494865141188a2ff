"""Writes the held-out captions as COCO annotations, for `stylecap score` and for other tools."""

from pathlib import Path

from stages import Params, run_stage, skip
from stylecap.eval.files import write_annotations
from stylecap.store.manifest import read_captions, read_photos


def main(_: Params) -> None:
    photos = read_photos(Path("data/prepared/images.jsonl"))
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    if not write_annotations(Path("data/references"), photos, captions):
        skip("No validation or test photo has a caption.", Path("data/references"))


if __name__ == "__main__":
    run_stage(main)
