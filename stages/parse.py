"""Parses the training and validation captions into dependency trees."""

from stages import fill_if_empty, run_stage
from stylecap import paths
from stylecap.config import Params, for_language
from stylecap.memcap.graphs.parsing import parse_captions
from stylecap.memcap.graphs.trees import write_trees
from stylecap.memcap.voice.pairs import read_pairs
from stylecap.store.manifest import read_all_text


def main(params: Params) -> None:
    out = paths.PARSES
    if read_pairs(paths.PAIRS):  # a pretrained writer needs no trees
        write_trees(out, {})
        fill_if_empty(out)
        return
    captions = read_all_text(paths.CAPTIONS, paths.DESCRIPTIONS)
    parse = for_language(params.parse, params.data.language)

    from stylecap.hardware import find_device  # torch is slow to import

    write_trees(out, parse_captions(captions, parse, str(find_device(params.device))))


if __name__ == "__main__":
    run_stage(main)
