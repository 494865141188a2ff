"""What a table's cell holds: a photo's name, a sentence, or a list of them."""

import ast
import json
import re
import warnings
from contextlib import suppress

from stylecap.data.entries import is_photo
from stylecap.data.prose import ends_sentence

_NOTHING = {
    "-",
    "--",
    "\u2013",
    "\u2014",
    "?",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "null",
    "none",
    "\\n",
    "[]",
}
_FORMULA_ERROR = re.compile(r"#(?:ref!|value!|name\?|div/0!|num!|null!|spill!)")
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')""", re.DOTALL)
# As JSON, Python, numpy, R and PostgreSQL write a list.
_LIST_START = re.compile(r"""(?:array\(|[\[({\s]|c\(|np\.str_\(){1,20}+u?["']""")
_LIST_SYNTAX = re.compile(r"(?:[][(){},\s]|array|np\.str_|dtype=\w*|None|null|nan|[cu])*+")
_LETTER = re.compile(r"[^\W\d_]")
_UNSPACED = re.compile("[\u3040-\u9fff]{3}|[\u0e00-\u109f\u1780-\u17ff]{10}")


def content(cell: str) -> str:
    """The cell's text, or nothing if it only marks a missing value, as `N/A` does."""
    cell = cell.strip()
    return "" if cell.lower() in _NOTHING or _FORMULA_ERROR.fullmatch(cell.lower()) else cell


def without_query(written: str) -> str:
    """The name without an address's `?w=640`, or the `#0` that numbers a photo's captions."""
    return re.sub(r"(?s)[?#].*" if "://" in written else r"#\d+$|\?\w+=.*", "", written)


def names_a_photo(cell: str) -> bool:
    return is_photo(without_query(cell.strip()))


def is_sentence(text: str, least_words: int = 2) -> bool:
    """A full stop counts as a word, so `Nice one!` has more than `city street`."""
    words = sum(bool(_LETTER.search(word)) for word in text[:300].split())
    return words + ends_sentence(text) >= least_words or bool(_UNSPACED.search(text))


def is_tags(text: str) -> bool:
    """Whether the text is a list of tags, such as `dog, grass, tennis ball`."""
    tags = re.split("[,;|]", text[:300])
    short = sum(len(tag.split()) for tag in tags) < 2 * len(tags)
    return len(tags) > 2 and short and not ends_sentence(text) and not _UNSPACED.search(text)


def texts_in(cell: str) -> list[str] | None:
    """The captions in a cell, which may hold a list. None if that is broken or of words."""
    if not _LIST_START.match(cell):
        barred = re.split(r" ?\|+ ?", cell)
        if len(barred) > 1 and all(ends_sentence(t) and is_sentence(t, 4) for t in barred):
            return barred
        return [cell] if cell else []
    parts = _QUOTED.split(re.sub(r"dtype='[^']*'", "", cell))
    if len(parts) == 1 or not all(map(_LIST_SYNTAX.fullmatch, parts[::2])):
        return None if cell.startswith(("[", "{", "array(")) else [cell]
    texts = list(map(_unquoted, parts[1::2]))
    return texts if 2 * sum(map(is_sentence, texts)) >= len(texts) or len(texts) == 1 else None


def _unquoted(literal: str) -> str:
    with suppress(ValueError):
        return str(json.loads(literal, strict=False))
    with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
        return str(ast.literal_eval(literal))
    return literal[1:-1]
