"""What each column of a table holds, judged by its name and, failing that, by its cells.

The patterns below list the usual names of the photo, caption, style and split columns. They are
matched against `plain_name`, so case, spaces and underscores do not matter. A column that is named
after a style holds captions in it. text/non_captions.py has the columns that flag a row.
"""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path

import regex

from stylecap.data.entries import style_name, tidy
from stylecap.data.own.cells import is_sentence, is_tags, names_a_photo, texts_in
from stylecap.data.own.photo_names import stem_key
from stylecap.errors import InputError
from stylecap.store.manifest import FACTUAL

_PICTURE = "(?:image|img|photo|photograph|picture|pic|file|clip|video|图片|图像|照片|视频|文件)"
_PHOTO = re.compile(
    f"{_PICTURE}s?|{_PICTURE}? ?(?:file ?)?(?:name|path|名称?|路径)|{_PICTURE} ?(?:id|file|url)"
)
_TEXT = "caption|text|description|sentence|comment|utterance|raw|描述|句子|文本|文案|说明|字幕"
_CAPTION = re.compile(
    f"(?:{_PICTURE} ?|alt ?)?(?:(?:{_TEXT})s?|alt)(?: ?text| str(?:ing)?s?)?(?: ?\\d+)?"
)
_STYLED_CAPTION = re.compile(
    r"(?:captions?|text)[\W_]+(.+?)[\s)\]]*|(.+?)[\s_.-]+(?:captions?|text)", re.IGNORECASE
)
_STYLE = re.compile(
    "(?:caption ?|writing ?)?(?:styles?|tone|voice|mood|sentiment|emotion|personality|风格|情感)"
    "(?: ?name| ?label)?|caption type|is positive(?: sentiment)?"
)
_SPLIT = re.compile("(?:data ?(?:set)? ?)?(?:split|set|subset|partition|划分)(?: ?name)?")
_USUAL_STYLES = re.compile(
    "factual|romantic|humou?r(?:ous)?|funny|positive|negative|poetic|formal|casual|sarcastic"
    "|dramatic|playful|witty|pirate|浪漫|幽默|积极|消极|诗意"
)
_NO_STYLE = re.compile(  # at most a second name for a plain caption
    "(?:annotation|label|prompt|summary|desc|legend|l.gende|descripci.n)s?|beschreibung|plain"
    "|bildunterschrift|texte|texto|en|english|tokeni[sz]ed|segmented|clean(?:ed)?|raw"
)
_METADATA = re.compile(
    r"\b(?:notes?|remarks?|author|photographer|credits?|copyright|licen[cs]e|source|url|link|date"
    r"|time|created|updated|modified|location|place|address|camera|tags?|keywords?|title|id|by"
    r"|name|status|category|album|length|count|number|language|unnamed|tokens|class(?:es)?"
    r"|lemmas?|lemmati[sz]ed|stemmed|pos tags?|caption pos)\b"
)
_SAMPLE = 200  # cells
MAX_COLUMNS, MAX_CELLS = 1000, 50_000_000

SheetRow = tuple[str, list[str]]  # its place, and as many cells as the header has


class NotCaptionsError(InputError):
    """A table about something else, as opposed to a table of captions with a fault in it."""


@dataclass(frozen=True)
class Sheet:
    name: str | None  # of a workbook's sheet
    header: list[str]
    rows: list[SheetRow]


@dataclass(frozen=True)
class Columns:
    """The numbers of the columns that have each role."""

    photo: int | None
    captions: dict[int, str]  # the style of each, unless a style column says otherwise
    style: int | None
    split: int | None


def plain_name(name: str) -> str:
    """`File_Name `, `fileName` and `file-name` are all `file name`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tidy(name))
    return " ".join(regex.findall(r"[\p{L}\p{N}\p{M}]+", spaced.lower()))


def is_caption_name(name: str) -> bool:
    return bool(_CAPTION.fullmatch(plain_name(name)))


def is_usual_style(name: str) -> bool:
    return bool(_USUAL_STYLES.fullmatch(plain_name(name)))


def is_known_name(name: str) -> bool:
    plain = plain_name(name)
    return any(kind.fullmatch(plain) for kind in (_PHOTO, _CAPTION, _STYLE, _SPLIT, _USUAL_STYLES))


def check_size(rows: int, columns: int, path: Path, place: str | None = None) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        limit = f"{MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
        raise NotCaptionsError(path, f"the table has over {limit}", place=place)


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The header is above the first row that names a photo, and has the most known names."""
    best, best_score = None, (0, 0)
    for number, cells in enumerate(rows):
        filled = {cell for cell in cells if cell.strip()}
        if any(map(names_a_photo, filled)):
            break
        score = sum(map(is_known_name, filled)), len(filled)
        if len(filled) > 1 and score > best_score and (score[0] or not best_score[0]):
            best, best_score = number, score
        if score[0] > 1:
            break
    return best


def find_columns(sheet: Sheet, path: Path, stems: Container[str] = ()) -> Columns:
    """Finds each column's role. `stems` holds the `stem_key` of every photo beside the table."""
    names = [plain_name(name) for name in sheet.header]
    photo = _photo_column(sheet, names, path, stems)
    style, split = (_only(sheet, names, kind, path) for kind in (_STYLE, _SPLIT))
    others = [column for column in range(len(names)) if column not in (photo, style, split)]
    captions = dict.fromkeys(_caption_columns(sheet, names, others, path), FACTUAL)
    if style is None or not captions:
        rest = [column for column in others if not _CAPTION.fullmatch(names[column])]
        named = _style_columns(sheet, rest, by_name_only=True)
        if named or not captions:  # beside `caption` alone, `scene` or `weather` is no style
            for column, name in _style_columns(sheet, rest, by_name_only=False).items():
                usual = name != FACTUAL and is_usual_style(name)
                if usual or not any(_repeats(sheet, column, c) for c in captions):
                    captions[column] = name
    header = ", ".join(f"`{tidy(name)[:40]}`" for name in sheet.header[:12] if name.strip())
    if not captions:
        if empty := next(filter(is_caption_name, sheet.header), None):
            raise NotCaptionsError(path, f"the column `{empty.strip()}` is empty")
        raise NotCaptionsError(path, f"none of {header} holds captions: name that one `caption`")
    if photo is None and style is None:
        raise NotCaptionsError(path, f"none of {header} names photos: name that one `image`")
    if style is not None and len(captions) == 1:
        captions = dict.fromkeys(captions, FACTUAL)  # whatever the one column of text is called
    elif style is not None and set(captions.values()) != {FACTUAL}:
        cause = f"there is a style column, and several of {header} hold text: name one `caption`"
        raise InputError(path, cause)
    return Columns(photo, captions, style, split)


def _sample(sheet: Sheet, column: int) -> list[str]:
    sample = []
    for _, cells in sheet.rows:
        if cell := cells[column].strip():
            sample.append(cell)
            if len(sample) == _SAMPLE:
                break
    return sample


def _repeats(sheet: Sheet, column: int, other: int) -> bool:
    """Whether a column only repeats another, tokenized or in lower case."""
    pairs = [(cells[column][:300], cells[other][:300]) for _, cells in sheet.rows[:_SAMPLE]]
    bare = [[plain_name(cell).replace(" ", "") for cell in pair] for pair in pairs if pair[0]]
    return 2 * sum(ours == theirs for ours, theirs in bare) > len(bare)


def _photo_column(
    sheet: Sheet, names: Sequence[str], path: Path, stems: Container[str]
) -> int | None:
    """File names beat stems, which beat addresses, and a usual name beats another."""

    def rank(column: int) -> tuple[bool, bool, bool, bool]:
        sample, name = _sample(sheet, column), names[column]
        files = 2 * sum(map(names_a_photo, sample)) > len(sample)
        local = files and not any("://" in cell for cell in sample)
        usual = bool(_PHOTO.fullmatch(name))
        # A count or a row's number may be a stem by chance, and a first row is no header.
        found = sum(stem_key(c) in stems for c in sample if usual or not c.isdecimal())
        free = usual or not (is_known_name(name) or stem_key(sheet.header[column]) in stems)
        return local, free and not files and 2 * found > len(sample), files, usual

    ranks = [rank(column) for column in range(len(names))]
    if not any(best := max(ranks, default=())):
        return next((column for column, name in enumerate(names) if name in ("id", "key")), None)
    first, *rivals = [column for column, rank in enumerate(ranks) if rank == best]
    for rival in rivals:  # `path` beside `file_name` is fine: take the one that says more
        pairs = [(cells[first].strip(), cells[rival].strip()) for _, cells in sheet.rows[:_SAMPLE]]
        if all(theirs.endswith(ours) for ours, theirs in pairs):
            first = rival
        elif not all(ours.endswith(theirs) for ours, theirs in pairs):
            raise _ambiguous(sheet, first, rival, "name the photo", path)
    return first


def _only(sheet: Sheet, names: Sequence[str], kind: re.Pattern[str], path: Path) -> int | None:
    """The one column whose name matches `kind`, if there is any."""
    role = "style" if kind is _STYLE else "split"
    found = [column for column, name in enumerate(names) if name == role] or [
        column for column, name in enumerate(names) if kind.fullmatch(name)
    ]
    if len(found) > 1:
        raise _ambiguous(sheet, found[0], found[1], f"be the {role}", path)
    return found[0] if found else None


def _caption_columns(
    sheet: Sheet, names: Sequence[str], others: Sequence[int], path: Path
) -> list[int]:
    """`caption 1` to `caption 5` all count. `caption` beats `comment` or `description`."""
    found = [c for c in others if _CAPTION.fullmatch(names[c]) and _sample(sheet, c)]
    found = [column for column in found if "caption" in names[column]] or found
    for column in found:
        if names[column].rstrip("s0123456789 ") != names[found[0]].rstrip("s0123456789 "):
            raise _ambiguous(sheet, found[0], column, "be the caption", path)
    return found


def _style_columns(sheet: Sheet, columns: Sequence[int], by_name_only: bool) -> dict[int, str]:
    """Columns of sentences. `by_name_only` keeps to `romantic`, `caption_cheeky` and the like."""
    styles = {}
    for column in columns:
        name = tidy(sheet.header[column])[:200]
        marked = _STYLED_CAPTION.fullmatch(name)
        style = style_name(re.sub(r"[\s_.#-]*\d+$", "", marked[1] or marked[2] if marked else name))
        sample = _sample(sheet, column)
        usual = name and _USUAL_STYLES.fullmatch(style)
        least = 2 if usual or marked or _NO_STYLE.fullmatch(style) else 3  # `city street` is none
        cells = (texts_in(cell) or () for cell in sample if usual or not is_tags(cell))
        sentences = sum(any(is_sentence(text, least) for text in texts) for texts in cells)
        likely = name and (marked or not by_name_only) and not _METADATA.search(plain_name(name))
        if (usual and sentences) or (likely and 2 * sentences > len(sample)):
            styles[column] = FACTUAL if _NO_STYLE.fullmatch(style) else style
    return styles


def _ambiguous(sheet: Sheet, one: int, other: int, role: str, path: Path) -> InputError:
    names = f"`{sheet.header[one].strip()}` and `{sheet.header[other].strip()}`"
    return InputError(path, f"the columns {names} could both {role}: remove or rename one")
