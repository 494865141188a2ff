"""A voice's lines, each with its plain content, and the prompts that are made of them."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from stylecap.store.files import read_jsonl, write_jsonl

BUNDLED = Path(__file__).with_name("bundled")  # model-written, with their contents


@dataclass(frozen=True, order=True)
class Pair:
    """A line in a style, and its content as a plain sentence."""

    style: str
    content: str
    line: str


def write_pairs(path: Path, pairs: Iterable[Pair]) -> None:
    write_jsonl(path, map(vars, pairs))


def read_pairs(path: Path) -> list[Pair]:
    return [Pair(**row) for _, row in read_jsonl(path)]


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.csv"))


def bundled_pairs(name: str) -> list[Pair]:
    with (BUNDLED / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return [Pair(name, **row) for row in csv.DictReader(file)]


def sample_sentences() -> list[str]:
    """Plain sentences that show off a voice when the data have no photos or factual text."""
    return [pair.content for name in bundled_names() for pair in bundled_pairs(name)[::20]]


def few_shot(labels: tuple[str, str], examples: Sequence[tuple[str, str]]) -> str:
    """Examples for a model to continue: there is no chat, and so no turn to take over.

    Every text is put on one line, so that it cannot pass for a label or for a further example.
    """
    return "".join(f"{asked(labels, one)} {_one_line(other)}\n\n" for one, other in examples)


def asked(labels: tuple[str, str], text: str) -> str:
    """The start of an example, which the model finishes."""
    return f"{_one_line(labels[0])}: {_one_line(text)}\n{_one_line(labels[1])}:"


def _one_line(text: str) -> str:
    return " ".join(text.split())


@dataclass(frozen=True)
class Recalled:
    """The example lines that stood in the prompt of one caption."""

    photo: str
    style: str
    description: str
    lines: list[str]  # the nearest first


def write_recalled(path: Path, rows: Iterable[Recalled]) -> None:
    write_jsonl(path, map(vars, rows))


def read_recalled(path: Path) -> list[Recalled]:
    return [Recalled(**row) for _, row in read_jsonl(path)] if path.exists() else []
