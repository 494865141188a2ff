"""Splits each stylized sentence into its content and its style words."""

from pathlib import Path

from stages import Params, fill_if_empty, run_stage
from stylecap.memcap.decompose import decompose_captions, write_decompositions
from stylecap.memcap.graphs.trees import read_trees
from stylecap.store.manifest import FACTUAL, read_all_text
from stylecap.text.corpus import styles_to_learn
from stylecap.text.ngrams import load_language_model


def main(params: Params) -> None:
    out = Path("data/decomposed/captions.jsonl")
    if params.decompose.model:  # the `pairs` stage has done this one's work
        write_decompositions(out, [])
        fill_if_empty(out)
        return
    captions = read_all_text(Path("data/prepared/captions.jsonl"), Path("data/descriptions"))
    styles_to_learn(captions, params.memcap.styles)  # fails now, not after Up-Down has trained
    trees = read_trees(Path("data/parses/captions.conllu"))
    factual = load_language_model(Path("data/lm"), FACTUAL)
    rows = decompose_captions(captions, trees, factual, params.decompose)
    write_decompositions(out, rows)


if __name__ == "__main__":
    run_stage(main)
