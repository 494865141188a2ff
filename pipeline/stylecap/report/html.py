"""Filling templates. Every value is escaped, so a caption or a name can only ever be text."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from stylecap.report import drawing

TEMPLATES = Path(__file__).with_name("templates")


def environment(*more_folders: Path) -> Environment:
    found = Environment(
        loader=FileSystemLoader([TEMPLATES, *more_folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.globals.update(lay_out_chart=drawing.chart, lay_out_graph=drawing.graph)
    found.filters["figure"] = _figure
    return found


def _figure(value: Any) -> str:
    return "" if value is None else "n/a" if isinstance(value, str) else f"{value:.1f}"
