"""What a user's folder holds: tables, text files beside photos, and a text file for each style."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stylecap.data.entries import (
    ARCHIVE_SUFFIXES,
    MISSING,
    PHOTO_SUFFIXES,
    Entries,
    Entry,
    Listing,
    Note,
    PhotoRef,
    StatedSplit,
    Uncaptioned,
    by_suffix,
    counted,
    first_few,
    folded,
    folder_of,
    is_photo,
    name_of,
    stem_of,
    style_name,
)
from stylecap.data.own.cells import (
    folder_split,
    folder_splits,
    own_photo,
    plain_path,
    split_named,
    stems_of,
)
from stylecap.data.own.columns import NotCaptionsError, is_usual_style
from stylecap.data.own.table import (
    TABLE_SUFFIXES,
    UNREAD_SUFFIXES,
    CaptionTable,
    open_table,
    read_table,
)
from stylecap.data.text_files import first_characters, read_lines, read_text
from stylecap.data.voices import (
    BULLET,
    MARKDOWN_HEADING,
    SUFFIXES,
    examples_of,
    is_one_caption,
    joined,
    paragraphs_of,
    without_emphasis,
)
from stylecap.errors import InputError
from stylecap.store.files import expanded
from stylecap.store.manifest import FACTUAL, Skipped, Split

# A user's text files: one for each photo, or one for each style.


_CAPTION_SUFFIXES = (".caption", ".captions", ".cap")  # beside which a .txt file holds tags
_TEXT_FOLDERS = ("", "text", "texts", "corpus", "corpora")
_PAPERWORK = re.compile(
    r"read ?me|licen[cs]e|copying|copyright|notes?|to ?do|credits?|attribution|sources?|terms|log"
    r"|requirements|changelog|changes|info|about|urls|links|classes|labels|captions|instructions"
)
_PHOTO_NAME = re.compile("|".join(map(re.escape, PHOTO_SUFFIXES)), re.IGNORECASE)
_MOST_FOR_ONE_PHOTO = 5  # lines


@dataclass
class TextFiles:
    """Each text file, by what it is taken for."""

    beside: dict[str, tuple[list[str], str]] = field(default_factory=dict)  # photos and style
    orphans: list[str] = field(default_factory=list)  # among those, with the photo gone
    styles: list[str] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def sort_text_files(listing: Listing, files: Sequence[str]) -> TextFiles:
    photos = defaultdict(list)
    for photo in listing.photos:
        for name in {folded(name_of(photo)), folded(stem_of(photo))}:
            photos[name].append(photo)
    texts = TextFiles()
    voices = [f for f in files if f.lower().endswith(SUFFIXES[1:]) and _folder_name(f) == "styles"]
    texts.styles += [file for file in voices if not _PAPERWORK.fullmatch(folded(stem_of(file)))]
    captions = [file for file in files if file.lower().endswith(_CAPTION_SUFFIXES)]
    stems = {file.rpartition(".")[0] for file in captions}
    files = captions + [f for f in files if f.lower().endswith(".txt") and f[:-4] not in stems]
    for file in files:
        stem, _, style = stem_of(file).rpartition(".")  # `a.romantic.txt`
        if found := _nearest(file, photos.get(folded(stem_of(file)), [])):
            texts.beside[file] = found, FACTUAL
        elif (
            style[:1].isalpha()
            and not is_photo(f".{style}")
            and (found := _nearest(file, photos.get(folded(stem), [])))
        ):
            texts.beside[file] = found, style
    homes = {folder_of(file) for file in texts.beside}
    for file in (file for file in files if file not in texts.beside):
        lines = first_characters(listing.root / file).splitlines()
        if 2 * sum(bool(_PHOTO_NAME.search(line)) for line in lines) >= max(len(lines), 1):
            texts.tables.append(file)
        elif _PAPERWORK.fullmatch(folded(stem_of(file))):
            continue
        elif _is_style_file(listing, file, among_captions=folder_of(file) in homes):
            texts.styles.append(file)
        else:
            (texts.orphans if folder_of(file) in homes else texts.unread).append(file)
    return texts


def read_beside(listing: Listing, texts: TextFiles) -> Entries:
    files = counted(len(texts.beside), "text file")
    yield Note(f"{files} beside photos: each line is a caption, unless it is wrapped")
    described = {photos[0] for photos, _ in texts.beside.values()}
    example = min(described)
    expected = {file: _photo_expected(file, like=example) for file in texts.orphans}
    splits = folder_splits([*described, *expected.values()])
    for file, (photos, style) in texts.beside.items():
        if len(photos) > 1:
            cause = f"it could describe {first_few(photos)}: put it beside one, as {photos[0]}.txt"
            raise InputError(listing.root / file, cause)
        yield from _read_sidecar(listing, file, own_photo(photos[0]), style, splits.get(photos[0]))
    for file, photo in expected.items():
        yield from _read_sidecar(
            listing, file, own_photo(photo, MISSING), FACTUAL, splits.get(photo)
        )
    if bare := [photo for photo in listing.photos if photo not in described]:
        yield Note(f"not used, having no text file: {first_few(bare)}")


def read_style_file(listing: Listing, file: str) -> Entries:
    found = examples_of(read_text(listing.root / file), listing.root / file)
    what = f"{file}: text without photos, in the style `{style_name(stem_of(file))}`"
    yield Note(f"{what}; {found.remark}" if found.remark else what)
    yield from (Skipped("caption", file, place, reason, None) for place, reason in found.dropped)
    yield from (Entry(file, place, None, stem_of(file), text, None) for place, text in found.kept)


def _read_sidecar(
    listing: Listing, file: str, photo: PhotoRef, style: str, split: StatedSplit
) -> Entries:
    """Of a report with headings, as a chat model writes one, the first paragraph is the caption."""
    lines = list(enumerate(map(str.strip, read_text(listing.root / file).split("\n")), start=1))
    headings = {n for n, text in lines if MARKDOWN_HEADING.fullmatch(text) or text[-1:] == ":"}
    captions = []
    for paragraph in paragraphs_of((n, "" if n in headings else text) for n, text in lines):
        texts = [BULLET.sub("", text) for _, text in paragraph]
        if is_one_caption(texts):
            texts = [joined(texts)]
        captions += [(f"line {n}", text) for (n, _), text in zip(paragraph, texts, strict=False)]
        if headings and captions:
            if (last := paragraph[-1][0]) < len(lines) and any(text for _, text in lines[last:]):
                cause = "only the first paragraph of a file with headings is its caption"
                yield Skipped("caption", file, f"after line {last}", cause, None)
            break
    if not captions:
        yield Skipped("caption", file, None, "the file has no caption", None)
    for place, text in captions:
        yield Entry(file, place, photo, style, without_emphasis(text), split)


def _folder_name(file: str) -> str:
    return folded(name_of(folder_of(file)))


def _nearest(file: str, namesakes: list[str]) -> list[str]:
    """Photos in the file's own folder, or else under its parent: `captions/` beside `images/`."""
    folder = folder_of(file)
    here = [photo for photo in namesakes if folder_of(photo) == folder]
    if here or not folder or _folder_name(file) == "styles":
        return here
    parent = f"{folder_of(folder)}/".lstrip("/")
    return [photo for photo in namesakes if photo.startswith(parent)] or namesakes


def _photo_expected(file: str, like: str) -> str:
    stem = file.rpartition(".")[0]
    return stem if is_photo(stem) else f"{stem}.{like.rpartition('.')[2]}"


def _is_style_file(listing: Listing, file: str, among_captions: bool) -> bool:
    """Any file in `styles/`. At the top or in `text/`, sentences under a name without digits."""
    folder, name = _folder_name(file), stem_of(file)
    if folder == "styles":
        return True
    if folder not in _TEXT_FOLDERS or re.search(r"\d", name) or split_named(name):
        return False
    lines = [line for _, line in read_lines(listing.root / file)]
    if is_usual_style(name):  # such as `romantic`
        return bool(lines)
    sentences = sum(len(line.split()) > 3 or not line.isascii() for line in lines)
    enough = len(lines) > (_MOST_FOR_ONE_PHOTO if among_captions else 1)
    return enough and 2 * sentences > len(lines)


_NO_CAPTIONS = (
    "no captions were found: expected a table (CSV, TSV, xlsx, JSON or JSON Lines), or a .txt "
    "file beside each photo, or text in a style as styles/<style>.txt"
)


def read_own(listing: Listing, table: str | None, taken: Collection[str] = ()) -> Entries:
    """`taken` are the files of published data sets under the same root."""
    files = [file for file in listing.paths if file not in taken and file != table]
    texts = sort_text_files(listing, files)
    refusals: dict[str, InputError] = {}
    if table is not None:
        tables = {table: open_table(listing.root / table, stems_of(listing))}
    else:
        tables, refusals = _open_tables(listing, _table_files(files) + texts.tables)
    archives = [file for file in files if file.lower().endswith(ARCHIVE_SUFFIXES)]
    if not (tables or texts.beside or texts.styles):
        if archives and not listing.photos:
            raise InputError(listing.root / archives[0], "this is an archive: unpack it here")
        there = f". The folder has {by_suffix(listing.paths)}" if listing.paths else ""
        raise next(iter(refusals.values()), InputError(listing.root, _NO_CAPTIONS + there))
    if archives and not listing.photos:
        yield Note(
            f"archives are not read: if the photos are in {first_few(archives)}, unpack them"
        )

    paired = [file for file, opened in tables.items() if opened.written_photos()]
    if len(paired) > 1:
        _refuse_rivals(listing, paired)
    for file, opened in tables.items():
        yield from read_table(listing, file, opened, _split_of(file) if len(paired) > 1 else None)
    if texts.beside and paired:
        beside = counted(len(texts.beside), "text file")
        yield Note(f"not read, as there is a table: {beside} beside photos")
    elif texts.beside:
        yield from read_beside(listing, texts)
    for file in texts.styles:
        yield from read_style_file(listing, file)
    if not (paired or texts.beside or taken):
        yield from _uncaptioned(listing)
    for file, refusal in list(refusals.items())[:3]:
        yield Note(f"not read: {file} ({refusal.cause})")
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
    refusals: dict[str, InputError] = {}
    stems = stems_of(listing)
    for file in files:
        try:
            tables[file] = open_table(listing.root / file, stems)
        except NotCaptionsError as refusal:
            refusals[file] = refusal
    return tables, refusals


def _refuse_rivals(listing: Listing, tables: Sequence[str]) -> None:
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


_MAX_CLIMB = 2  # folders above a table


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
