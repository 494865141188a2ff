"""The text that MemCap learns from. It is unpaired: a sentence here has no photo and no id."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stylecap.memcap.decompose import Decomposition, read_decompositions
from stylecap.store.cache import fixed_subset
from stylecap.text.scene_graph import SceneGraph, read_graphs
from stylecap.text.words import join_words

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sentence:
    style: str
    text: str
    style_words: tuple[str, ...]
    graph: SceneGraph  # of its content part


class TrainingText:
    """Decomposed captions, with the scene graph of each one's content by its id."""

    def __init__(self, rows: Iterable[Decomposition], graphs: Mapping[str, SceneGraph]) -> None:
        self.rows, self.graphs = [row for row in rows if row.words], graphs

    @classmethod
    def read(cls, decomposed: Path, graphs: Path) -> "TrainingText":
        return cls(read_decompositions(decomposed), read_graphs(graphs))

    def training(self, styles: Sequence[str]) -> list[Sentence]:
        return self._sentences("train", styles)

    def validation(self, styles: Sequence[str], size: int) -> list[Sentence]:
        sentences = self._sentences("val", styles)
        if not sentences:
            log.warning("there is no validation text in these styles: validating on training text")
        return fixed_subset(sentences or self.training(styles), size)

    def _sentences(self, split: str, styles: Sequence[str]) -> list[Sentence]:
        """Sorted, since the order of a data set's lines tells which photo each came with."""
        sentences = (
            Sentence(row.style, join_words(row.words), tuple(row.style_words), self.graphs[row.id])
            for row in self.rows
            if row.split == split and row.style in styles
        )
        return sorted(sentences, key=repr)
