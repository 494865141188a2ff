"""Splits each stylized sentence into its content and its style words."""

from stages import fill_if_empty, run_stage
from stylecap import paths
from stylecap.config import Params
from stylecap.memcap.decompose import decompose_captions, write_decompositions
from stylecap.memcap.graphs.trees import read_trees
from stylecap.store.manifest import FACTUAL, read_all_text
from stylecap.text.corpus import styles_to_learn
from stylecap.text.ngrams import load_language_model


def main(params: Params) -> None:
    out = paths.DECOMPOSED
    if params.decompose.model:  # the `pairs` stage has done this one's work
        write_decompositions(out, [])
        fill_if_empty(out)
        return
    captions = read_all_text(paths.CAPTIONS, paths.DESCRIPTIONS)
    styles_to_learn(captions, params.memcap.styles)  # fails now, not after Up-Down has trained
    trees = read_trees(paths.PARSES)
    factual = load_language_model(paths.LANGUAGE_MODELS, FACTUAL)
    rows = decompose_captions(captions, trees, factual, params.decompose)
    write_decompositions(out, rows)


if __name__ == "__main__":
    run_stage(main)
