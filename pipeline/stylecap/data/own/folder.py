"""Reads a user's folder, which may hold tables, text files beside photos, and text in a style."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from stylecap.data.entries import (
    ARCHIVE_SUFFIXES,
    Entries,
    Listing,
    Note,
    Uncaptioned,
    by_suffix,
    counted,
    first_few,
    folded,
    folder_of,
    is_photo,
    stem_of,
)
from stylecap.data.own.columns import NotCaptionsError
from stylecap.data.own.photo_names import (
    folder_split,
    folder_splits,
    own_photo,
    plain_path,
    split_named,
    stems_of,
)
from stylecap.data.own.sidecars import read_sidecars, read_style_file, sort_text_files
from stylecap.data.own.table import (
    TABLE_SUFFIXES,
    UNREAD_SUFFIXES,
    CaptionTable,
    open_table,
    read_table,
)
from stylecap.errors import InputError
from stylecap.store.files import expanded
from stylecap.store.manifest import Split

_NO_CAPTIONS = (
    "no captions were found: expected a table (CSV, TSV, xlsx, JSON or JSON Lines), or a .txt "
    "file beside each photo, or text in a style as styles/<style>.txt"
)

_MAX_CLIMB = 2  # folders above a table


def read_own(listing: Listing, table: str | None, taken: Collection[str] = ()) -> Entries:
    """The user's captions. The files in `taken` belong to published data sets, and are not read."""
    files = [file for file in listing.paths if file not in taken and file != table]
    texts = sort_text_files(listing, files)
    errors: dict[str, InputError] = {}
    if table is not None:
        tables = {table: open_table(listing.root / table, stems_of(listing))}
    else:
        tables, errors = _open_tables(listing, _table_files(files) + texts.tables)
    archives = [file for file in files if file.lower().endswith(ARCHIVE_SUFFIXES)]
    if not (tables or texts.sidecars or texts.styles):
        if archives and not listing.photos:
            raise InputError(listing.root / archives[0], "this is an archive: unpack it here")
        there = f". The folder has {by_suffix(listing.paths)}" if listing.paths else ""
        raise next(iter(errors.values()), InputError(listing.root, _NO_CAPTIONS + there))
    if archives and not listing.photos:
        yield Note(
            f"archives are not read: if the photos are in {first_few(archives)}, unpack them"
        )

    paired = [file for file, opened in tables.items() if opened.written_photos()]
    if len(paired) > 1:
        _check_tables_combine(listing, paired)
    for file, opened in tables.items():
        yield from read_table(listing, file, opened, _split_of(file) if len(paired) > 1 else None)
    if texts.sidecars and paired:
        sidecars = counted(len(texts.sidecars), "text file")
        yield Note(f"not read, as there is a table: {sidecars} beside photos")
    elif texts.sidecars:
        yield from read_sidecars(listing, texts)
    for file in texts.styles:
        yield from read_style_file(listing, file)
    if not (paired or texts.sidecars or taken):
        yield from _uncaptioned(listing)
    for file, error in list(errors.items())[:3]:
        yield Note(f"not read: {file} ({error.cause})")
    if texts.unread:
        yield Note(
            f"not read: {first_few(texts.unread)} (text in a style goes in styles/<style>.txt)"
        )


def _uncaptioned(listing: Listing) -> Entries:
    if photos := listing.photos:
        yield Note(f"{counted(len(photos), 'photo')} without captions")
    splits = folder_splits(photos)
    yield from (Uncaptioned(own_photo(photo), splits.get(photo)) for photo in photos)


def _table_files(files: Sequence[str]) -> list[str]:
    """`a.json` beside `a.jpg` is about that photo, and is no table."""
    photos = {name for file in filter(is_photo, files) for name in (file, file.rpartition(".")[0])}
    suffixes = TABLE_SUFFIXES + UNREAD_SUFFIXES
    return [f for f in files if f.lower().endswith(suffixes) and f.rpartition(".")[0] not in photos]


def _open_tables(
    listing: Listing, files: Sequence[str]
) -> tuple[dict[str, CaptionTable], dict[str, InputError]]:
    """The tables of captions, and why the other files are none."""
    tables: dict[str, CaptionTable] = {}
    errors: dict[str, InputError] = {}
    stems = stems_of(listing)
    for file in files:
        try:
            tables[file] = open_table(listing.root / file, stems)
        except NotCaptionsError as error:
            errors[file] = error
    return tables, errors


def _check_tables_combine(listing: Listing, tables: Sequence[str]) -> None:
    """Tables combine only as parts: Hugging Face's `metadata` of each folder, or one a split."""
    if all(folded(stem_of(file)) == "metadata" for file in tables):
        parts: set[str | None] = {folder_of(file) for file in tables}
    else:
        parts = {_split_of(file) for file in tables}
    if None in parts or len(parts) < len(tables):
        cause = f"several tables hold captions ({first_few(tables)}): name the one to read"
        raise InputError(listing.root, cause)


def _split_of(table: str) -> Split | None:
    return split_named(stem_of(table)) or folder_split(table)


# From the path that a user types to a data set's root and table.


def locate(path: Path) -> tuple[Listing, str | None]:
    """A folder is its own root. A table's root is the nearest folder that has its photos too."""
    path = Path(os.path.abspath(expanded(path)))
    if path.is_dir():
        return Listing(path), None
    if not path.is_file():
        raise InputError(path, "no such file or folder")
    listing = Listing(path.parent)
    if not any(map(is_photo, listing.paths)) and (root := _photos_root(path)):
        listing = Listing(root)
    return listing, path.relative_to(listing.root).as_posix()


def _photos_root(table: Path) -> Path | None:
    """The parent that holds what the table's paths point at, or COCO's `annotations/..`."""
    if table.parent.name.lower() == "annotations":
        return table.parent.parent
    try:
        written = list(open_table(table).written_photos())
    except InputError:
        return None  # a published format, or a fault that reading the table will report
    parents = table.parents[1 : 1 + _MAX_CLIMB]
    photos = [
        Path(os.path.normpath(base / plain_path(name)))
        for name in written
        for base in (table.parent, *parents[:1])
    ]
    found = [photo for photo in photos if os.path.isfile(photo)]
    roots = (root for root in parents if all(photo.is_relative_to(root) for photo in found))
    return next(roots, None) if found else None
