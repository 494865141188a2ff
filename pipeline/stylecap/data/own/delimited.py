"""CSV and TSV as people and spreadsheets write them."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from stylecap.data.own.cells import names_a_photo
from stylecap.data.own.columns import (
    MAX_COLUMNS,
    NotCaptionsError,
    Sheet,
    SheetRow,
    check_size,
    find_header,
    is_caption_name,
    is_known_name,
)
from stylecap.data.text_files import read_text
from stylecap.errors import InputError

HEADER_WITHIN = 50  # rows
_DELIMITERS = "\t,;|"
_LONGEST_LOOSE = 20_000  # characters of a line whose quotes break the rules
_ID = re.compile(r"[^\s\d]*\d\S*")


def read_delimited(path: Path) -> Sheet:
    lines = read_text(path).split("\n")
    delimiter = max(_DELIMITERS, key=lambda delimiter: _fit(lines, delimiter))
    return sheet_of(None, list(_rows(lines, delimiter, path)), path, delimiter)


def sheet_of(
    name: str | None, rows: list[SheetRow], path: Path, delimiter: str | None = None
) -> Sheet:
    """Finds the header among the rows, and gives every row under it the header's width."""
    rows = [row for row in rows if any(map(str.strip, row[1]))]
    if not rows:
        raise NotCaptionsError(path, "the table is empty")
    if (top := find_header([cells for _, cells in rows[:HEADER_WITHIN]])) is not None:
        header, rows = rows[top][1], rows[top + 1 :]
    elif len(rows[0][1]) == 2 and names_a_photo(rows[0][1][0]):
        header = ["image", "caption"]
    else:
        cause = (
            "no header was found: name the columns in the first row, such as image,caption,style"
        )
        raise NotCaptionsError(path, cause)
    if len(header) > MAX_COLUMNS:  # a spreadsheet may write every empty cell of a row
        header = header[: 1 + max(column for column, cell in enumerate(header) if cell.strip())]
    check_size(len(rows), len(header), path)
    # In `a.jpg,A dog, running` the comma is the sentence's, unless every row has a cell too many.
    rejoin = is_caption_name(header[-1]) and any(len(cells) <= len(header) for _, cells in rows)
    fitted = []
    for place, cells in rows:
        if any(map(str.strip, extra := cells[len(header) :])):
            if not (delimiter and rejoin):
                raise InputError(path, _too_wide(cells, header, delimiter), place=place)
            cells = [
                *cells[: len(header) - 1],
                f"{delimiter} ".join([cells[len(header) - 1], *filter(None, extra)]),
            ]
        cells = (cells + [""] * len(header))[: len(header)]
        if [cell.lstrip("\ufeff") for cell in cells] != header:  # files joined end to end
            fitted.append((place, cells))
    if not fitted:
        raise NotCaptionsError(path, "the table has a header and no rows")
    return Sheet(name, header, fitted)


def _too_wide(cells: Sequence[str], header: Sequence[str], delimiter: str | None) -> str:
    quote = f", and put quotes round a caption that holds {delimiter!r}" if delimiter else ""
    return f"the row has {len(cells)} cells and the header {len(header)}: name each column{quote}"


def _fit(lines: Sequence[str], delimiter: str) -> tuple[int, int, int]:
    """How well a delimiter parts the first lines into known names and photos."""
    start = islice((line[:10_000] for line in lines if line.strip()), HEADER_WITHIN)
    rows = [[cell.strip(" \"'") for cell in line.split(delimiter)] for line in start]
    rows = [cells for cells in rows if len(cells) > 1]
    known = max((sum(map(is_known_name, cells)) for cells in rows), default=0)
    return known, sum(any(map(names_a_photo, cells)) for cells in rows), len(rows)


def _rows(lines: Sequence[str], delimiter: str, path: Path) -> Iterator[SheetRow]:
    done = 0
    while done < len(lines):
        start = done
        rest = (f"{lines[number]}\n" for number in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                if _swallows_rows(cells, lines[done : start + reader.line_num], delimiter):
                    raise csv.Error
                yield f"line {done + 1}", cells
                done = start + reader.line_num
        except csv.Error as error:
            place = f"line {done + 1}"
            if "field limit" in str(error):
                cause = "a cell is far too long for a caption, or its quote is never closed"
                raise InputError(path, cause, place=place) from error
            yield place, _loose_cells(lines[done], delimiter, path, place)
            done += 1


def _swallows_rows(cells: Sequence[str], lines: Sequence[str], delimiter: str) -> bool:
    """A stray quote can pair up with another, rows below: then a cell's lines look like rows."""
    if len(lines) == 1:
        return False
    inner = [line.split(delimiter) for cell in cells if "\n" in cell for line in cell.split("\n")]
    if any(len(parts) > 1 and any(map(names_a_photo, parts)) for parts in inner):
        return True
    rows = [line.split(delimiter) for line in lines if line.strip()]
    if names_a_photo(rows[0][0]):  # as the next row's first cell would
        return False
    first = re.compile(r"\w\S*") if delimiter == "\t" else _ID
    return all(len(row) >= len(cells) > 1 and first.fullmatch(row[0]) for row in rows)


def _loose_cells(line: str, delimiter: str, path: Path, place: str) -> list[str]:
    """A line whose quotes break CSV's rules: `"Run", she said`, or `\\"` inside quotes."""
    if delimiter != "\t" and line.replace('\\"', "").count('"') % 2:
        raise InputError(path, "a quote is opened and never closed", place=place)
    if len(line) > _LONGEST_LOOSE:
        raise InputError(path, "the quotes do not pair up", place=place)
    end = rf"(?={re.escape(delimiter)}|$)"
    cell = rf' *"(?P<quoted>.*?)(?<!\\)" *{end}|(?P<bare>.*?){end}'
    return [
        found["bare"] if found["quoted"] is None else re.sub(r'["\\]"', '"', found["quoted"])
        for found in re.finditer(rf"{re.escape(delimiter)}(?:{cell})", delimiter + line)
    ]
