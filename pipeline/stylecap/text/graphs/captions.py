"""The `scene_graphs` stage, and the graphs of sentences that have not been parsed yet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from stylecap.progress import track
from stylecap.text.graphs.graph import SceneGraph
from stylecap.text.graphs.rules import scene_graph
from stylecap.text.parsing import Parser, parse_texts
from stylecap.text.trees import Tree


def content_graphs(
    trees: Mapping[str, Tree], labels: Mapping[str, Sequence[int]]
) -> dict[str, SceneGraph]:
    """For each id in `labels`, the graph of the sentence's content: the words labelled 0."""
    graphs = {}
    for name in track(labels, "scene graphs", "captions"):
        content = [label == 0 for label in labels[name]]
        graphs[name] = _worded(trees[name].lifted(content).keep(content))
    return graphs


def sentence_graphs(parser: Parser, texts: Sequence[str]) -> list[SceneGraph]:
    return [_worded(tree) for tree in parse_texts(parser, texts)]


def _worded(tree: Tree) -> SceneGraph:
    return replace(scene_graph(tree), words=tuple(tree.words))
