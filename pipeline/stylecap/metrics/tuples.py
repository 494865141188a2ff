"""`tuple_f`: SPICE's F-score, but over our own scene graphs and with no synonyms."""

from collections.abc import Sequence

import numpy as np

from stylecap.text.graphs.captions import sentence_graphs
from stylecap.text.graphs.graph import SceneGraph
from stylecap.text.parsing import Parser

Tuples = set[tuple[str, ...]]  # (object,), (object, attribute) and (subject, predicate, object)


def graph_tuples(graph: SceneGraph) -> Tuples:
    named = graph.named()
    return {(o,) for o in graph.objects} | set(map(tuple, named["attributes"] + named["relations"]))


def f1(found: Tuples, wanted: Tuples) -> float:
    return 2 * len(found & wanted) / max(1, len(found) + len(wanted))


def tuple_f_scores(parser: Parser, pairs: Sequence[tuple[str, Sequence[str]]]) -> np.ndarray:
    """Each caption's tuples against those of all of its references together."""
    texts = sorted({text for caption, references in pairs for text in (caption, *references)})
    tuples = dict(zip(texts, map(graph_tuples, sentence_graphs(parser, texts)), strict=True))
    return np.array(
        [
            f1(tuples[caption], {found for text in references for found in tuples[text]})
            for caption, references in pairs
        ]
    )
