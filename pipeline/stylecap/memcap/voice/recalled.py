"""Which lines each caption drew on."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from stylecap.store.files import read_jsonl, write_jsonl


@dataclass(frozen=True)
class Recalled:
    photo: str
    style: str
    description: str
    lines: list[str]  # the nearest first


def write_recalled(path: Path, rows: Iterable[Recalled]) -> None:
    write_jsonl(path, map(vars, rows))


def read_recalled(path: Path) -> list[Recalled]:
    return [Recalled(**row) for _, row in read_jsonl(path)] if path.exists() else []
