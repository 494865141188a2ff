"""Turns each sentence's content into a scene graph."""

from stages import fill_if_empty, run_stage
from stylecap import paths
from stylecap.config import Params
from stylecap.memcap.decompose import read_decompositions
from stylecap.memcap.graphs.parsing import content_graphs
from stylecap.memcap.graphs.trees import read_trees
from stylecap.text.scene_graph import write_graphs


def main(params: Params) -> None:
    trees = read_trees(paths.PARSES)
    rows = read_decompositions(paths.DECOMPOSED)
    graphs = content_graphs(trees, {row.id: row.labels for row in rows})
    write_graphs(paths.CAPTION_GRAPHS, graphs)
    fill_if_empty(paths.CAPTION_GRAPHS)


if __name__ == "__main__":
    run_stage(main)
