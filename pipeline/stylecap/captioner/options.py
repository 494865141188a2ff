"""Checks of a captioner's options. They need no torch, so a mistake is refused at once."""

import os
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path

from pydantic import ValidationError

from stylecap.config import MAX_BY_KEY, SearchSettings, WritingSettings
from stylecap.data.entries import style_name
from stylecap.data.text_files import read_lines
from stylecap.errors import InputError, StylecapError
from stylecap.memcap.voice.pairs import bundled_names
from stylecap.store.manifest import FACTUAL, POOLED

Styles = str | Iterable[str] | None
Blocked = str | os.PathLike[str] | Iterable[str] | None  # a file of words, or the words

ALL = "all"
UNNAMED = "voice"  # the style of lines that come from no file
MAX_CAPTIONS = 50


def known_styles(style: Styles, styles: Sequence[str]) -> list[str]:
    """Those of a model's `styles` that `style` asks for."""
    asked = [ALL] if style is None else [style] if isinstance(style, str) else list(style)
    names = [style_name(each) for each in asked]
    for given, name in zip(asked, names, strict=True):
        if name not in (*styles, ALL):
            nearest = "; ".join(get_close_matches(name, styles, n=5, cutoff=0))
            raise StylecapError(f"the model has no style `{given}`. Its nearest: {nearest}")
    return list(styles if ALL in names else dict.fromkeys(names))


def bundled_voice(source: object) -> str | None:
    """The name of the bundled voice that `source` means, if any. A file of that name wins."""
    name = source.lower() if isinstance(source, str) and not os.path.isfile(source) else None
    return name if name in bundled_names() else None


def voice_file_style(path: Path) -> str:
    """A voice's style is named after its file, unless that name is reserved."""
    if not os.path.exists(path):
        names = ", ".join(bundled_names())
        raise InputError(path, f"no such file, and no bundled voice either: those are {names}")
    return UNNAMED if (style := style_name(path.stem)) in (FACTUAL, POOLED) else style


def blocked_words(block: Blocked) -> list[str]:
    """A file has a word or a phrase on each line, or several with commas between them."""
    if isinstance(block, str | os.PathLike):
        return [word for _, line in read_lines(Path(block)) for word in line.split(",")]
    return list(block or ())


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_CAPTIONS:
        raise StylecapError(f"`count` must be 1 to {MAX_CAPTIONS}")


def check_batch_size(size: int) -> None:
    if not 1 <= size <= MAX_BY_KEY["batch_size"]:
        raise StylecapError(f"`batch_size` must be 1 to {MAX_BY_KEY['batch_size']:,}")


def with_changes(settings: SearchSettings, **changes: float | None) -> WritingSettings:
    """The settings with checked changes. A change of None leaves its setting as it is."""
    given = {name: value for name, value in changes.items() if value is not None}
    try:
        return WritingSettings.model_validate(vars(settings) | given)
    except ValidationError as error:
        fault = error.errors()[0]
        expected = fault["msg"].replace("Input should", "it should")
        raise StylecapError(f"`{fault['loc'][0]}` is {fault['input']!r}: {expected}") from None


def check_destination(out: Path) -> None:
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(out, "something is already there: name a new folder")
