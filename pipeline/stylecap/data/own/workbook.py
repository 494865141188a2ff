"""Excel workbooks."""

import re
import warnings
import zipfile
from bisect import bisect
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from stylecap.data.own.columns import MAX_CELLS, NotCaptionsError, Sheet, SheetRow, check_size
from stylecap.data.own.delimited import sheet_of
from stylecap.data.text_files import first_characters
from stylecap.errors import InputError

MAX_UNPACKED_BYTES = 500_000_000
MAX_ROWS = 2**20  # which is Excel's own limit
_MERGED = re.compile(rb"mergeCell ref=[\"']([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)")


def read_workbook(path: Path) -> list[Sheet]:
    """Each sheet that holds anything. One that is hidden, or no table, has no header or rows."""
    if not first_characters(path):
        raise NotCaptionsError(path, "the file is empty")
    try:
        with warnings.catch_warnings(), path.open("rb") as file:
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            _check_unpacked(path)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            hidden = [sheet.title for sheet in book.worksheets if sheet.sheet_state != "visible"]
            grids = {s.title: _rows(s, path) for s in book.worksheets if s.title not in hidden}
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets every kind of error through on damaged XML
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
    read = {sheet.name for sheet in sheets}
    unread = [name for name, rows in grids.items() if rows and name not in read] + hidden
    return sheets + [Sheet(name, [], []) for name in unread]


def _check_unpacked(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES // 10**6} MB"
            raise InputError(path, f"the workbook unpacks to over {limit}: save its table as CSV")


def _rows(sheet: Any, path: Path) -> list[SheetRow]:
    """Only the rows and columns that hold something, however far apart they lie."""
    sheet.reset_dimensions()  # some programs state them wrongly
    grid: dict[int, dict[int, str]] = {}
    spanned = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), start=1):
        if (spanned := spanned + len(row)) > MAX_CELLS or number > MAX_ROWS:
            cause = f"the sheet spans over {MAX_CELLS:,} cells or {MAX_ROWS:,} rows: save it as CSV"
            raise InputError(path, cause, place=f"sheet {sheet.title}, row {number}")
        texts = ((column, _text(value)) for column, value in enumerate(row, 1) if value is not None)
        if row and (cells := {column: text for column, text in texts if text.strip()}):
            grid[number] = cells
    numbers = list(grid)
    with sheet._get_source() as source:  # the read-only mode does not report merged cells
        merged = [range_boundaries(area.decode()) for area in _MERGED.findall(source.read())]
    for column, top, _, bottom in merged:  # a name merged down a column holds for each of its rows
        if text := grid.get(top, {}).get(column):
            for number in numbers[bisect(numbers, top) : bisect(numbers, bottom)]:
                grid[number][column] = text
    columns = sorted({column for cells in grid.values() for column in cells})
    check_size(len(grid), len(columns), path, f"sheet {sheet.title}")
    return [
        (f"sheet {sheet.title}, row {number}", [cells.get(column, "") for column in columns])
        for number, cells in grid.items()
    ]


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).replace("_x000D_", "")
