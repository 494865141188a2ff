"""A table of captions, in any of its file formats, as entries."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

from stylecap.data.entries import (
    ARCHIVE_SUFFIXES,
    SPLIT_NAMES,
    Entries,
    Entry,
    Listing,
    Note,
    counted,
    first_few,
    is_photo,
    label,
    style_name,
    tidy,
)
from stylecap.data.own.cells import content, texts_in
from stylecap.data.own.columns import Columns, NotCaptionsError, Sheet, find_columns
from stylecap.data.own.delimited import read_delimited
from stylecap.data.own.photo_names import find_photos, folder_splits, split_named
from stylecap.data.own.records import read_records
from stylecap.data.own.workbook import read_workbook
from stylecap.data.text_files import first_characters
from stylecap.errors import InputError
from stylecap.store.manifest import FACTUAL, Skipped, Split
from stylecap.text.non_captions import is_flag, why_flagged

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson")
UNREAD_SUFFIXES = (".xls", ".ods", ".numbers", ".parquet")
_NO_LIST = "the cell is a list of something else than sentences, or a broken one"


@dataclass(frozen=True)
class CaptionTable:
    path: Path
    sheets: list[tuple[Sheet, Columns]]
    unread: list[str]  # a workbook's other sheets

    def written_photos(self) -> dict[str, str]:
        """Each photo as it is written, and where it first is."""
        places: dict[str, str] = {}
        for sheet, columns in self.sheets:
            for place, cells in sheet.rows:
                if written := _cell(cells, columns.photo):
                    places.setdefault(written, place)
        return places


def open_table(path: Path, stems: Container[str] = ()) -> CaptionTable:
    """Reads a table and finds its columns. The `stems` of the photos help to find their column."""
    sheets, refusals, unread = [], [], []
    for sheet in _sheets(path, stems):
        try:
            sheets.append((sheet, find_columns(sheet, path, stems)))
        except NotCaptionsError as refusal:
            refusals.append(refusal)
            unread.append(f"`{sheet.name}`")
    if not sheets:
        raise refusals[0]
    if len(sheets) > 1 and not all(split_named(sheet.name or "") for sheet, _ in sheets):
        names = " and ".join(f"`{sheet.name}`" for sheet, _ in sheets)
        cause = f"the sheets {names} all hold captions: keep one, or name them train, val and test"
        raise InputError(path, cause)
    return CaptionTable(path, sheets, unread)


def read_table(
    listing: Listing, file: str, table: CaptionTable, split: Split | None = None
) -> Entries:
    """The table's captions as entries. `split` applies to the rows that state none."""
    photos = find_photos(listing, file, table.written_photos())
    by_folder = folder_splits(photo.path for photo in photos.values())
    for sheet, columns in table.sheets:
        yield Note(_understood(file, sheet, columns))
        default = split_named(sheet.name or "") if len(table.sheets) > 1 else split
        codes = _style_codes(sheet, columns)
        flags = {name.strip(): n for n, name in enumerate(sheet.header) if is_flag(name.strip())}
        unpaired = 0
        for place, cells in sheet.rows:
            if flags and (reason := why_flagged({name: cells[n] for name, n in flags.items()})):
                yield Skipped("caption", file, place, reason, None)
                continue
            photo = photos.get(_cell(cells, columns.photo))
            named = _cell(cells, columns.style)
            lists = {column: texts_in(_cell(cells, column)) for column in columns.captions}
            texts = [
                (codes.get(named.lower(), named) or style, text)
                for column, style in columns.captions.items()
                for text in lists[column] or ()
            ]
            if (broken := None in lists.values()) or not texts:
                reason = _NO_LIST if broken else "the row has no caption"
                yield Skipped("caption", file, place, reason, None)
            if not texts:
                continue
            stated = _split(_cell(cells, columns.split), table.path, place) or default
            stated = stated or (by_folder.get(photo.path) if photo else None)
            for style, text in texts:
                if photo is None and style_name(style) == FACTUAL:
                    yield Skipped("caption", file, place, "the row names no photo", None)
                else:
                    unpaired += photo is None
                    yield Entry(file, place, photo, style, text, stated)
        if unpaired:
            yield Note(f"{file}: {counted(unpaired, 'caption')} with no photo, taken as text alone")
    if table.unread:
        yield Note(
            f"{file}: sheets not read, being hidden or of no captions: {first_few(table.unread)}"
        )


def _sheets(path: Path, stems: Container[str]) -> list[Sheet]:
    suffix, start = path.suffix.lower(), first_characters(path).lstrip()
    if suffix in UNREAD_SUFFIXES:
        raise NotCaptionsError(path, f"{suffix} files are not read: save it as CSV or .xlsx")
    if is_photo(path.name):
        raise InputError(
            path, "this is a photo or a clip: name its folder, or the table of captions"
        )
    if suffix in (".xlsx", ".xlsm") or (
        suffix in TABLE_SUFFIXES and start.startswith("PK\x03\x04")
    ):
        return read_workbook(path)
    if suffix in ARCHIVE_SUFFIXES:
        raise InputError(path, "this is an archive: unpack it, and name the folder")
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\[?\s*\{\s*"', start):
        return [read_records(path, stems)]
    return [read_delimited(path)]


def _cell(cells: Sequence[str], column: int | None) -> str:
    return "" if column is None else content(cells[column])


def _style_codes(sheet: Sheet, columns: Columns) -> dict[str, str]:
    """A sentiment of 1 or 0 is positive or negative, as in SentiCap."""
    codes = {"1": "positive", "true": "positive", "0": "negative", "false": "negative"}
    if columns.style is None or not re.search(
        "(?i)sentiment|positive", sheet.header[columns.style]
    ):
        return {}
    written = {_cell(cells, columns.style).lower() for _, cells in sheet.rows} - {""}
    return codes if written <= codes.keys() else {}


def _split(cell: str, path: Path, place: str) -> Split | None:
    if cell and (name := label(cell).removesuffix(" set")):
        if name not in SPLIT_NAMES:
            cause = f"`{cell[:40]}` is not a split: write train, val or test, or leave it empty"
            raise InputError(path, cause, place=place)
        return SPLIT_NAMES[name]
    return None


def _understood(file: str, sheet: Sheet, columns: Columns) -> str:
    """Tells the user which role each column was given."""
    roles = {columns.photo: "photo", columns.style: "style", columns.split: "split"}
    for column, style in columns.captions.items():
        roles[column] = "caption" if columns.style is not None else f"{style} caption"
    roles |= {n: "flag" for n, name in enumerate(sheet.header) if is_flag(name.strip())}
    names = {
        column: f"`{tidy(name)}`" if name.strip() else "an unnamed column"
        for column, name in enumerate(sheet.header)
        if name.strip() or any(cells[column].strip() for _, cells in sheet.rows)
    }
    said = [f"{name} is the {roles[column]}" for column, name in names.items() if column in roles]
    ignored = [name for column, name in names.items() if column not in roles]
    where = f"{file}, sheet {sheet.name}" if sheet.name else file
    return f"{where}: {', '.join(said)}" + (f"; not read: {', '.join(ignored)}" if ignored else "")
