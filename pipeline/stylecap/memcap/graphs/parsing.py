"""From sentences to trees, by spaCy or stanza, and from trees to scene graphs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from stylecap.config import PARSER_MODELS, ParseSettings
from stylecap.memcap.graphs.chinese import chinese_scene_graph
from stylecap.memcap.graphs.english import scene_graph
from stylecap.memcap.graphs.trees import Tree
from stylecap.progress import bar, track
from stylecap.store.manifest import Caption
from stylecap.text.language import is_chinese
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.words import split_words

CHUNK = 512  # sentences between two updates of the progress bar


class Parser(Protocol):
    def parse(self, sentences: Sequence[Sequence[str]]) -> list[Tree]:
        """Takes words from `split_words`, and gives one token for each, under one root."""

    def save(self, folder: Path) -> None:
        """Copies the model's files, so that the folder can be the `model` setting, offline."""


def load_parser(settings: ParseSettings, device: str = "cpu") -> Parser:
    """Imports only the back end that is asked for: the other may not be installed.

    `device` is torch's name for where stanza runs. spaCy always runs on the CPU.
    """
    model = settings.model or PARSER_MODELS[settings.backend]["en"]
    if settings.backend == "spacy":
        from stylecap.memcap.graphs.spacy_parser import SpacyParser

        return SpacyParser(model)
    from stylecap.memcap.graphs.stanza_parser import StanzaParser

    return StanzaParser(model, device)


def parse_texts(parser: Parser, texts: Iterable[str]) -> list[Tree]:
    """Parses each distinct sentence once, in sorted order, so the texts' order changes no tree."""
    sentences = [tuple(split_words(text)) for text in texts]
    distinct = sorted(set(sentences))
    trees: dict[tuple[str, ...], Tree] = {}
    with bar("parse", len(distinct), "sentences") as shown:
        for start in range(0, len(distinct), CHUNK):
            chunk = distinct[start : start + CHUNK]
            trees.update(zip(chunk, parser.parse(chunk), strict=True))
            shown.update(len(chunk))
    return [trees[sentence] for sentence in sentences]


def parse_captions(
    captions: Sequence[Caption], settings: ParseSettings, device: str = "cpu"
) -> dict[str, Tree]:
    """The trees of the training and validation captions, by id. Test captions are never read."""
    rows = [caption for caption in captions if caption.split != "test"]
    trees = parse_texts(load_parser(settings, device), (row.text for row in rows))
    return {row.id: tree for row, tree in zip(rows, trees, strict=True)}


def content_graphs(
    trees: Mapping[str, Tree], labels: Mapping[str, Sequence[int]]
) -> dict[str, SceneGraph]:
    """For each id in `labels`, the graph of the sentence's content: the words labelled 0."""
    names = track(labels, "scene graphs", "captions")
    return {name: content_graph(trees[name], labels[name]) for name in names}


def content_graph(tree: Tree, labels: Sequence[int]) -> SceneGraph:
    content = [label == 0 for label in labels]
    return _graph_with_words(tree.lifted(content).keep(content))


def sentence_graphs(parser: Parser, texts: Sequence[str]) -> list[SceneGraph]:
    """The graphs of whole sentences, such as the descriptions of photos."""
    return [_graph_with_words(tree) for tree in parse_texts(parser, texts)]


def _graph_with_words(tree: Tree) -> SceneGraph:
    rules = chinese_scene_graph if is_chinese(" ".join(tree.words)) else scene_graph
    return replace(rules(tree), words=tuple(tree.words))
