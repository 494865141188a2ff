"""Turns each sentence's content into a scene graph."""

from pathlib import Path

from stages import Params, fill_if_empty, run_stage
from stylecap.memcap.decompose import read_decompositions
from stylecap.memcap.graphs.parsing import content_graphs
from stylecap.memcap.graphs.trees import read_trees
from stylecap.text.scene_graph import write_graphs


def main(params: Params) -> None:
    trees = read_trees(Path("data/parses/captions.conllu"))
    rows = read_decompositions(Path("data/decomposed/captions.jsonl"))
    graphs = content_graphs(trees, {row.id: row.labels for row in rows})
    write_graphs(out := Path("data/graphs/captions.jsonl"), graphs)
    fill_if_empty(out)


if __name__ == "__main__":
    run_stage(main)
