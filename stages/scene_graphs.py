"""Turns each sentence's content into a scene graph."""

from pathlib import Path

from stages import Params, fill_if_empty, run_stage
from stylecap.text.decompose import read_decompositions
from stylecap.text.graphs.captions import content_graphs
from stylecap.text.graphs.graph import write_graphs
from stylecap.text.trees import read_trees


def main(params: Params) -> None:
    trees = read_trees(Path("data/parses/captions.conllu"))
    rows = read_decompositions(Path("data/decomposed/captions.jsonl"))
    graphs = content_graphs(trees, {row.id: row.labels for row in rows})
    write_graphs(out := Path("data/graphs/captions.jsonl"), graphs)
    fill_if_empty(out)


if __name__ == "__main__":
    run_stage(main)
