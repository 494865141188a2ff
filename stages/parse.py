"""Parses the training and validation captions into dependency trees."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.store.manifest import read_captions
from stylecap.text.parsing import parse_captions
from stylecap.text.trees import write_trees


def main(params: Params) -> None:
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    write_trees(Path("data/parses/captions.conllu"), parse_captions(captions, params.parse))


if __name__ == "__main__":
    run_stage(main)
