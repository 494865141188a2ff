"""The figures that the two papers publish."""

import tomllib
from pathlib import Path

Figures = dict[str, dict[str, dict[str, float]]]  # by table, style and metric


def published() -> dict[str, Figures]:
    """By data set."""
    return tomllib.loads(Path(__file__).with_name("papers.toml").read_text(encoding="utf-8"))
