"""What a user's folder holds: tables, text files beside photos, and a text file for each style."""

import re
from collections.abc import Collection, Sequence

from stylecap.datasets.charsets import opening, read_lines
from stylecap.datasets.entries import MISSING, SPLIT_NAMES, Entry, Note, Reading, counted
from stylecap.datasets.own.columns import NotCaptionsError
from stylecap.datasets.own.photo_names import own_photo
from stylecap.datasets.own.table import (
    TABLE_SUFFIXES,
    UNREAD_SUFFIXES,
    Table,
    open_table,
    read_table,
    split_named,
)
from stylecap.datasets.tree import (
    PHOTO_SUFFIXES,
    Tree,
    folded,
    folder_of,
    is_photo,
    name_of,
    stem_of,
)
from stylecap.errors import InputError
from stylecap.store.manifest import FACTUAL, Skipped, Split

STYLE_FOLDERS = ("styles", "style", "text", "texts", "corpus", "corpora")
_PAPERWORK = re.compile(
    r"read ?me|licen[cs]e|copying|copyright|notes?|to ?do|credits?|attribution|sources?|terms"
    r"|requirements|changelog|changes|log|info|about|urls|links|classes|labels|captions|instructions"
)
_PHOTO_NAME = re.compile("|".join(map(re.escape, PHOTO_SUFFIXES)), re.IGNORECASE)


def read_own(tree: Tree, table: str | None, taken: Collection[str] = ()) -> Reading:
    """`taken` are the files of published data sets under the same root."""
    files = [file for file in tree.paths if file not in taken]
    photos = _photos_by_stem(files)
    texts = [file for file in files if file.lower().endswith(".txt") and file != table]
    beside = {file: found for file in texts if (found := _photo_beside(file, photos))}
    loose = [file for file in texts if file not in beside]
    listings = [file for file in loose if _PHOTO_NAME.search(opening(tree.root / file))]
    loose = [file for file in loose if file not in listings]
    styles = [file for file in loose if _is_style_file(tree, file)]

    if table is not None:
        tables = {table: open_table(tree.root / table)}
    else:
        suffixes = TABLE_SUFFIXES + UNREAD_SUFFIXES
        found = [f for f in files if f.lower().endswith(suffixes) and not _photo_beside(f, photos)]
        tables = _choose_tables(tree, found + listings, needed=not beside and not styles)
    paired = [file for file, opened in tables.items() if opened.written_photos()]
    for file, opened in tables.items():
        yield from read_table(tree, file, opened, _table_split(file, len(paired)))

    if beside and paired:
        yield Note(
            f"not read, as there is a table: {counted(len(beside), 'text file')} beside photos"
        )
    elif beside:
        yield from _read_beside(tree, beside)
        homes = {folder_of(file) for file in beside}
        orphans = [
            f for f in loose if folder_of(f) in homes and f not in styles and not _is_paperwork(f)
        ]
        yield from _list_unpaired(beside, orphans, photos)
        loose = [file for file in loose if file not in orphans]
    for file in styles:
        yield Note(f"{file}: text without photos, in the style `{stem_of(file).strip().lower()}`")
        for place, line in read_lines(tree.root / file):
            yield Entry(file, place, None, stem_of(file), line, None)
    if unread := [file for file in loose if file not in styles and not _is_paperwork(file)]:
        yield Note(f"not read: {_some(unread)} (text in a style goes in styles/<style>.txt)")


def _choose_tables(tree: Tree, files: Sequence[str], needed: bool) -> dict[str, Table]:
    """Hugging Face's `metadata` files, or the one table of photos, or one for each split."""
    metadata = [file for file in files if folded(stem_of(file)) == "metadata"]
    tables, refusals = {}, []
    for candidates in (metadata, [file for file in files if file not in metadata]):
        for file in candidates:
            try:
                tables[file] = open_table(tree.root / file)
            except NotCaptionsError as refusal:
                refusals.append(refusal)
        if tables:
            break
    paired = [file for file, table in tables.items() if table.written_photos()]
    parts = [folder_of(file) if file in metadata else _table_split(file, 2) for file in paired]
    if len(paired) > 1 and (None in parts or len(set(parts)) < len(parts)):
        cause = f"several tables hold captions ({_some(paired)}): name the one to read"
        raise InputError(tree.root, cause)
    if needed and not tables:
        raise (refusals or [InputError(tree.root, _NO_CAPTIONS)])[0]
    return tables


_NO_CAPTIONS = (
    "no captions were found: expected a table (CSV, TSV, xlsx, JSON or JSON Lines), or a .txt "
    "file beside each photo"
)


def _table_split(file: str, tables: int) -> Split | None:
    """A lone `test.csv` is just a file's name. Beside `train.csv`, it is a split."""
    return (split_named(stem_of(file)) or _folder_split(file)) if tables > 1 else None


def _folder_split(file: str) -> Split | None:
    folders = folded(folder_of(file)).split("/")
    return next((SPLIT_NAMES[name] for name in folders if name in SPLIT_NAMES), None)


def _photos_by_stem(files: Sequence[str]) -> dict[str, list[str]]:
    """`x/a.jpg` under both `x/a` and `x/a.jpg`."""
    photos: dict[str, list[str]] = {}
    for file in filter(is_photo, files):
        for stem in (file, file.rpartition(".")[0]):
            photos.setdefault(folded(stem), []).append(file)
    return photos


def _photo_beside(file: str, photos: dict[str, list[str]]) -> tuple[list[str], str] | None:
    """The photos that `a.txt`, `a.jpg.txt` or `a.romantic.txt` may describe, and the style."""
    stem = file.rpartition(".")[0]
    if found := photos.get(folded(stem)):
        return found, FACTUAL
    stem, _, style = stem.rpartition(".")
    found = photos.get(folded(stem))
    return (found, style) if found and style[:1].isalpha() and not is_photo(f".{style}") else None


def _read_beside(tree: Tree, beside: dict[str, tuple[list[str], str]]) -> Reading:
    yield Note(f"{counted(len(beside), 'text file')} beside photos: each line is a caption")
    for file, (photos, style) in beside.items():
        if len(photos) > 1:
            cause = f"it could describe {_some(photos)}: name it like {name_of(photos[0])}.txt"
            raise InputError(tree.root / file, cause)
        if not (lines := read_lines(tree.root / file)):
            yield Skipped("caption", file, None, "the file has no caption", None)
        for place, line in lines:
            yield Entry(file, place, own_photo(photos[0]), style, line, _folder_split(file))


def _list_unpaired(
    beside: dict[str, tuple[list[str], str]], orphans: Sequence[str], photos: dict[str, list[str]]
) -> Reading:
    """Text files whose photo is gone, and photos that have no text file."""
    described = {found[0] for found, _ in beside.values()}
    suffix = min(described).rpartition(".")[2]
    for file in orphans:
        stem = file.rpartition(".")[0]
        photo = own_photo(stem if is_photo(stem) else f"{stem}.{suffix}", MISSING)
        yield Entry(file, None, photo, FACTUAL, stem_of(file), _folder_split(file))
    if bare := sorted({photo for found in photos.values() for photo in found} - described):
        yield Note(f"not used, having no text file: {_some(bare)}")


def _is_style_file(tree: Tree, file: str) -> bool:
    """Any file in `styles/`; at the top, one that has several sentences and a word for a name."""
    if _is_paperwork(file):
        return False
    if folded(name_of(folder_of(file))) in STYLE_FOLDERS:
        return not re.search(r"\d{2}", stem_of(file))
    if folder_of(file) or re.search(r"\d", stem_of(file)) or split_named(stem_of(file)):
        return False
    return len(read_lines(tree.root / file)) > 1


def _is_paperwork(file: str) -> bool:
    return bool(_PAPERWORK.fullmatch(folded(stem_of(file))))


def _some(files: Sequence[str]) -> str:
    return ", ".join(files[:3]) + (f" and {len(files) - 3:,} more" if len(files) > 3 else "")
