"""The scene graph, and its files. They are JSON Lines, and a line looks like this:

{"id": "a", "objects": ["goat", "barn"], "attributes": [[0, "black"]],
 "relations": [[0, "near", 1]], "words": ["a", "black", "goat", "near", "a", "barn"]}
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stylecap.errors import InputError
from stylecap.store.files import read_jsonl, write_jsonl


@dataclass(frozen=True, slots=True)
class SceneGraph:
    """Numbers index `objects`, so two objects may share a label. A label may hold several words."""

    objects: tuple[str, ...] = ()
    attributes: tuple[tuple[int, str], ...] = ()
    relations: tuple[tuple[int, str, int], ...] = ()
    words: tuple[str, ...] = field(default=(), compare=False)  # of the content, for copying

    def labels(self) -> list[str]:
        """Objects, then attributes, then relations."""
        return [*self.objects, *(a[1] for a in self.attributes), *(r[1] for r in self.relations)]

    def label_words(self) -> set[str]:
        return {word for label in self.labels() for word in label.split()}

    def named(self) -> dict[str, list[Any]]:
        """The graph with each object's label in place of its number."""
        name = self.objects
        return {
            "objects": list(name),
            "attributes": [[name[owner], label] for owner, label in self.attributes],
            "relations": [[name[start], label, name[end]] for start, label, end in self.relations],
        }


def write_graphs(path: Path, graphs: Mapping[str, SceneGraph]) -> None:
    keys = SceneGraph.__dataclass_fields__
    write_jsonl(path, ({"id": n} | {k: getattr(g, k) for k in keys} for n, g in graphs.items()))


def read_graphs(path: Path) -> dict[str, SceneGraph]:
    graphs = {}
    for number, row in read_jsonl(path):
        try:
            graphs[row["id"]] = _graph(row)
        except (KeyError, TypeError, ValueError) as error:
            cause = "expected an id, objects, and attributes and relations that index those objects"
            raise InputError(path, cause, place=f"line {number}") from error
    return graphs


def _graph(row: Mapping[str, Any]) -> SceneGraph:
    index = range(len(row["objects"])).index  # refuses a number that is no object's
    return SceneGraph(
        tuple(row["objects"]),
        tuple((index(owner), label) for owner, label in row["attributes"]),
        tuple((index(start), label, index(end)) for start, label, end in row["relations"]),
        tuple(row.get("words", ())),
    )
