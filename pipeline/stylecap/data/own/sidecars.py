"""A user's text files: a sidecar file of captions for each photo, or a corpus for each style."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from stylecap.data.entries import (
    MISSING,
    PHOTO_SUFFIXES,
    Entries,
    Entry,
    Listing,
    Note,
    PhotoRef,
    StatedSplit,
    counted,
    first_few,
    folded,
    folder_of,
    is_photo,
    name_of,
    stem_of,
    style_name,
)
from stylecap.data.own.columns import is_usual_style
from stylecap.data.own.photo_names import folder_splits, own_photo, split_named
from stylecap.data.prose import (
    BULLET,
    MARKDOWN_HEADING,
    is_one_caption,
    joined,
    paragraphs_of,
    without_emphasis,
)
from stylecap.data.text_files import first_characters, read_lines, read_text
from stylecap.data.voices import SUFFIXES, examples_of
from stylecap.errors import InputError
from stylecap.store.manifest import FACTUAL, Skipped

_CAPTION_SUFFIXES = (".caption", ".captions", ".cap")  # beside which a .txt file holds tags
_TEXT_FOLDERS = ("", "text", "texts", "corpus", "corpora")
_NOT_CAPTIONS = re.compile(
    r"read ?me|licen[cs]e|copying|copyright|notes?|to ?do|credits?|attribution|sources?|terms|log"
    r"|requirements|changelog|changes|info|about|urls|links|classes|labels|captions|instructions"
)
_PHOTO_NAME = re.compile("|".join(map(re.escape, PHOTO_SUFFIXES)), re.IGNORECASE)
_MOST_FOR_ONE_PHOTO = 5  # lines


@dataclass
class TextFiles:
    """Each text file, by what it is taken for."""

    sidecars: dict[str, tuple[list[str], str]] = field(default_factory=dict)  # photos and style
    orphans: list[str] = field(default_factory=list)  # sidecars whose photo is missing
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
    texts.styles += [file for file in voices if not _NOT_CAPTIONS.fullmatch(folded(stem_of(file)))]
    captions = [file for file in files if file.lower().endswith(_CAPTION_SUFFIXES)]
    stems = {file.rpartition(".")[0] for file in captions}
    files = captions + [f for f in files if f.lower().endswith(".txt") and f[:-4] not in stems]
    for file in files:
        stem, _, style = stem_of(file).rpartition(".")  # `a.romantic.txt`
        if found := _nearest(file, photos.get(folded(stem_of(file)), [])):
            texts.sidecars[file] = found, FACTUAL
        elif (
            style[:1].isalpha()
            and not is_photo(f".{style}")
            and (found := _nearest(file, photos.get(folded(stem), [])))
        ):
            texts.sidecars[file] = found, style
    homes = {folder_of(file) for file in texts.sidecars}
    for file in (file for file in files if file not in texts.sidecars):
        lines = first_characters(listing.root / file).splitlines()
        if 2 * sum(bool(_PHOTO_NAME.search(line)) for line in lines) >= max(len(lines), 1):
            texts.tables.append(file)
        elif _NOT_CAPTIONS.fullmatch(folded(stem_of(file))):
            continue
        elif _is_style_file(listing, file, among_captions=folder_of(file) in homes):
            texts.styles.append(file)
        else:
            (texts.orphans if folder_of(file) in homes else texts.unread).append(file)
    return texts


def read_sidecars(listing: Listing, texts: TextFiles) -> Entries:
    files = counted(len(texts.sidecars), "text file")
    yield Note(f"{files} beside photos: each line is a caption, unless it is wrapped")
    described = {photos[0] for photos, _ in texts.sidecars.values()}
    example = min(described)
    expected = {file: _photo_expected(file, like=example) for file in texts.orphans}
    splits = folder_splits([*described, *expected.values()])
    for file, (photos, style) in texts.sidecars.items():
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
    """Reads one photo's captions. A file with headings gives only its first paragraph."""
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
    """Whether it is a style's text: in `styles/`, or sentences at the top level or in `text/`."""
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
