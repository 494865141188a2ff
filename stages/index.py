"""Indexes the training triplets by their photos' objects, for SACO's first epoch."""

from stages import run_stage
from stylecap import paths
from stylecap.config import Params
from stylecap.saco.index import build_object_index
from stylecap.store.manifest import read_captions
from stylecap.store.objects import Objects


def main(params: Params) -> None:
    captions = read_captions(paths.CAPTIONS)
    objects = Objects(paths.DETECTIONS)
    build_object_index(captions, objects, params.index, paths.OBJECT_INDEX, paths.INDEX_ROWS)


if __name__ == "__main__":
    run_stage(main)
