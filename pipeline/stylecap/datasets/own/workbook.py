"""Excel workbooks."""

import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

import openpyxl

from stylecap.datasets.charsets import opening
from stylecap.datasets.own.columns import NotCaptionsError, Row, Sheet
from stylecap.datasets.own.delimited import sheet_of
from stylecap.errors import InputError

MAX_UNPACKED_BYTES = 500_000_000


def read_workbook(path: Path) -> list[Sheet]:
    """The visible sheets that have a header and rows."""
    if not opening(path):
        raise NotCaptionsError(path, "the file is empty")
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            merged = _has_merged_cells(path)  # which the quick, read-only mode does not see
            book = openpyxl.load_workbook(file, read_only=not merged, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            grids = {sheet.title: _rows(sheet, merged) for sheet in visible}
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError) as error:
        cause = f"not an .xlsx workbook, or damaged, or locked by a password ({error})"
        raise InputError(path, cause) from error
    sheets, refusals = [], [NotCaptionsError(path, "the workbook has no visible sheet")]
    for name, rows in grids.items():
        try:
            sheets.append(sheet_of(name, rows, path))
        except NotCaptionsError as refusal:
            refusals.append(refusal)
    if not sheets:
        raise refusals[min(1, len(grids))]
    return sheets


def _has_merged_cells(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES // 10**6} MB"
            raise InputError(path, f"the workbook unpacks to over {limit}: save its table as CSV")
        sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
        return any(b"mergeCell " in archive.read(name) for name in sheets)


def _rows(sheet: Any, merged: bool) -> list[Row]:
    if not merged:
        sheet.reset_dimensions()  # some programs state them wrongly
    grid = [[_text(value) for value in row] for row in sheet.iter_rows(values_only=True)]
    for area in sheet.merged_cells.ranges if merged else ():
        column = area.min_col - 1  # a name merged down a column holds for each of its rows
        for row in grid[area.min_row : area.max_row]:
            row[column] = grid[area.min_row - 1][column]
    width = max(map(len, grid), default=0)
    return [
        (f"sheet {sheet.title}, row {number}", cells + [""] * (width - len(cells)))
        for number, cells in enumerate(grid, start=1)
    ]


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).replace("_x000D_", "")
