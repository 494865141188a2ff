"""Telling wrapped prose from text that has one example a line, and splitting it into sentences."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import sentencex

NumberedLine = tuple[int, str]  # its number in the file, and its text

_NARROWEST = 50  # characters, of a line that a program wrapped
_STOPS = ".!?\u2026\u3002\uff01\uff1f\u0964\u061f"
_END = re.compile(f"[{_STOPS}][\"'\u2019\u201d\u00bb\u300d)\\]_*]{{0,4}}$")
_INNER_END = re.compile(f"\\w\\w[{_STOPS}][\"'\u2019\u201d]? +\\w|\u3002\\w")
_UNSPACED = re.compile("[\u3000-\u9fff\uff00-\uffef]")
_NUMBERED = re.compile(r"(?i:chapter|book|part|act|scene|volume) (?:\d+|[IVXLC]+)\b|[IVXLC\d]+\.$")
_EMPHASIS = re.compile(r"(?<![\w*])(\*\*?|__?)(?=[^\s*_])([^*_]{1,300})(?<=\S)\1(?![\w*])")
BULLET = re.compile(r"^(?:[-*\u2022]|\d{1,4}[.)]) +")
MARKDOWN_HEADING = re.compile(r"#{1,6} .*|\*\*[^*]+\*\*:?")


def paragraphs_of(lines: Iterable[NumberedLine]) -> list[list[NumberedLine]]:
    return [list(run) for filled, run in groupby(lines, lambda line: bool(line[1])) if filled]


def ends_sentence(text: str) -> bool:
    return bool(_END.search(text[-5:]))


def runs_on(line: str, following: str) -> bool:
    """Whether the break between two lines seems to lie inside a sentence."""
    return not ends_sentence(line) and following[0].isalpha() and not following[0].isupper()


def is_wrapped(paragraphs: Sequence[Sequence[NumberedLine]]) -> bool:
    """Whether lines were wrapped inside sentences.

    A list in lower case and without full stops seems to run on too, so more evidence is needed.
    """
    texts = [[text for _, text in lines] for lines in paragraphs if len(lines) > 1]
    breaks = [pair for lines in texts for pair in pairwise(lines)]
    if _is_filled_prose(texts):
        return True
    inside = [pair for pair in breaks if runs_on(*pair)]
    if not inside or len(inside) < 0.3 * len(breaks):
        return False
    whole = sum(not lines[0][0].islower() and ends_sentence(lines[-1]) for lines in texts)
    if len(texts) > 1 and whole >= 0.7 * len(texts):
        return True
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    full = sum(len(line) + len(rest.split()[0]) >= 0.85 * width for line, rest in inside)
    stops = sum(_has_inner_end(line) for pair in inside for line in pair)
    excerpt = any(not lines[0][0].islower() or ends_sentence(lines[-1]) for lines in texts)
    like_prose = (2 * whole > len(texts) and stops > 0) or (excerpt and 4 * stops >= len(inside))
    return full >= 0.8 * len(inside) and like_prose


def is_one_caption(lines: Sequence[str]) -> bool:
    """Whether a few lines are one wrapped caption, rather than captions that lack full stops."""
    if lines[0][0].islower() or not ends_sentence(lines[-1]):
        return False
    inside = [(line, rest) for line, rest in pairwise(lines) if runs_on(line, rest)]
    sure = sum(rest[0].islower() or line[-1] in ",\uff0c" for line, rest in inside)
    if inside and any(map(_has_inner_end, lines)) and _is_full(lines):
        return True
    return 2 * sure > len(lines) - 1 and (sure == len(lines) - 1 or _is_full(lines))


def _is_full(lines: Sequence[str], share: float = 0.85) -> bool:
    """Whether no line has room for the next one's first word."""
    width = share * max(map(len, lines))
    return all(len(line) + len(rest.split()[0]) >= width for line, rest in pairwise(lines))


def _is_filled_prose(texts: Sequence[Sequence[str]]) -> bool:
    """Whether a program filled the lines to one width. This serves where capitals tell nothing."""
    broken = [line for lines in texts for line in lines[:-1]]
    return (
        len(broken) > 2
        and max(map(len, broken)) >= _NARROWEST
        and all(_is_full(lines, 1) for lines in texts)
        and 2 * sum(map(ends_sentence, broken)) < len(broken)
        and any(ends_sentence(lines[-1]) for lines in texts)
        and any(map(_INNER_END.search, broken))
    )


def _has_inner_end(line: str) -> bool:
    return any(not end[0][-1].islower() for end in _INNER_END.finditer(line))


def is_heading(text: str) -> bool:
    """Whether a paragraph of prose is a heading. A row of stars and `[Illustration]` count too."""
    if MARKDOWN_HEADING.fullmatch(text) or _NUMBERED.match(text) or text[0] + text[-1] == "[]":
        return len(text) < 200
    unfinished = text[-1].isalnum() or text.isupper() or not re.search(r"\w", text)
    return len(text) < 60 and unfinished and text[-1] not in '!?"\u201d'


def joined(lines: Iterable[str]) -> str:
    """Joins wrapped lines, with no space after a hyphen or between Chinese characters."""
    parts: list[str] = []
    for line in lines:
        tight = parts and (re.match(r"\w-", parts[-1][-2:]) or _UNSPACED.match(parts[-1][-1]))
        parts.append(line if tight or not parts else f" {line}")
    return "".join(parts)


def without_emphasis(text: str) -> str:
    return _EMPHASIS.sub(r"\2", text)


def sentences_of(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, sentencex.segment("en", text)))
