"""The small CSV tables in which captions are rated, or given endings."""

import csv
from collections.abc import Sequence
from pathlib import Path

from stylecap.errors import InputError


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[str, dict[str, str]]]:
    """Each row with its place. A source that has no table has no rows."""
    if not path.is_file():
        return []
    try:
        table = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines(), restval="")
    except UnicodeDecodeError as error:
        raise InputError(path, "not UTF-8 text") from error
    for column in columns:
        if column not in (table.fieldnames or ()):
            raise InputError(path, f"it needs a column `{column}`")
    rows = [(f"line {table.line_num}", row) for row in table]
    for place, row in rows:
        if None in row:
            raise InputError(path, "more cells than there are columns", place=place)
    return rows
