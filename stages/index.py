"""Indexes the training triplets by their photos' objects, for SACO's first epoch."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.saco.retrieval import build_object_index
from stylecap.store.manifest import read_captions
from stylecap.store.objects import Objects


def main(params: Params) -> None:
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    objects = Objects(Path("data/objects/objects.h5"))
    out, rows = Path("data/index/objects.faiss"), Path("data/index/rows.json")
    build_object_index(captions, objects, params.index, out, rows)


if __name__ == "__main__":
    run_stage(main)
