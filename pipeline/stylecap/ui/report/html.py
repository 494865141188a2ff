"""Fills the templates. Every value is escaped, so a caption or a name can only ever be text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from stylecap import __version__
from stylecap.console import printable_lines
from stylecap.ui.report import drawing
from stylecap.ui.report.columns import COLUMNS

TEMPLATES = Path(__file__).with_name("templates")


def environment(*more_folders: Path) -> Environment:
    found = Environment(
        loader=FileSystemLoader([TEMPLATES, *more_folders]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.globals.update(
        lay_out_chart=drawing.chart,
        lay_out_graph=drawing.graph,
        lay_out_tree=drawing.tree,
        columns=COLUMNS,
        version=__version__,
    )
    found.filters.update(figure=_figure, listed=listed)
    return found


def render(template: str, **values: Any) -> str:
    return printable_lines(environment().get_template(template).render(values))


def listed(names: Iterable[str]) -> str:
    """Joins names as in "a, b and c"."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _figure(value: Any) -> str:
    return "" if value is None else "n/a" if isinstance(value, str) else f"{value:.1f}"
