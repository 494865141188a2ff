"""The `scene_graphs` stage, and the graphs of sentences that have not been parsed yet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from stylecap.language import is_chinese
from stylecap.progress import track
from stylecap.text.chinese.rules import chinese_scene_graph
from stylecap.text.graphs.graph import SceneGraph
from stylecap.text.graphs.rules import scene_graph
from stylecap.text.parsing import Parser, parse_texts
from stylecap.text.trees import Tree


def content_graphs(
    trees: Mapping[str, Tree], labels: Mapping[str, Sequence[int]]
) -> dict[str, SceneGraph]:
    """For each id in `labels`, the graph of the sentence's content: the words labelled 0."""
    names = track(labels, "scene graphs", "captions")
    return {name: content_graph(trees[name], labels[name]) for name in names}


def content_graph(tree: Tree, labels: Sequence[int]) -> SceneGraph:
    content = [label == 0 for label in labels]
    return _worded(tree.lifted(content).keep(content))


def sentence_graphs(parser: Parser, texts: Sequence[str]) -> list[SceneGraph]:
    return [_worded(tree) for tree in parse_texts(parser, texts)]


def _worded(tree: Tree) -> SceneGraph:
    rules = chinese_scene_graph if is_chinese(" ".join(tree.words)) else scene_graph
    return replace(rules(tree), words=tuple(tree.words))
