"""Reading text and JSON files in the encodings that editors and spreadsheets save."""

import codecs
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chardet

from stylecap.errors import InputError
from stylecap.store.files import open_without_waiting, read_bytes, read_stream

MAX_LINE_BYTES, MAX_LINES = 10_000_000, 10_000_000
_ACCEPTED = (
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "cp1252",
    "gb18030",
)
# These are named to the detector only so that they are not taken for one of the above.
_REFUSED = ("cp1251", "cp1253", "cp932", "euc_jis_2004", "cp949", "big5hkscs", "cp874")
# Bytes that Windows-1252 lacks, or more accents together than a Western word has.
_NOT_WESTERN = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]|[\x80-\xff]{4}|(?:[\x81-\xff][@-~\x80-\xff]){5}"
)
_UNKNOWN = "not UTF-8, UTF-16, GB18030 or Windows-1252 text, or cut short: save it as UTF-8"

# Published files spend most of their size on these keys, and nothing here reads them.
_UNUSED_KEYS = ("tokens", "word_sentiment", "sentids", "candidates", "500_candidates")
_GAP = re.compile(r"[\s\ufeff,]*")

LocatedText = tuple[str, str]  # a place in a file, and the text there


def read_text(path: Path, *, long_lines: bool = False) -> str:
    """The file's text, with `\\n` for every kind of line end."""
    return _clean_text(read_bytes(path), path, long_lines)


def read_argument(path: Path) -> tuple[Path, str]:
    """The name and the text of a command's file, where `-` is standard input."""
    if str(path) != "-":
        return path, read_text(path)
    name = Path("standard input")
    return name, _clean_text(read_stream(sys.stdin.buffer, name), name, long_lines=False)


def read_lines(path: Path) -> list[LocatedText]:
    """The place and the text of each line that is not blank."""
    lines = enumerate(read_text(path).split("\n"), start=1)
    return [(f"line {number}", line.strip()) for number, line in lines if line.strip()]


def first_characters(path: Path, size: int = 4096) -> str:
    """Enough of a file's start to tell its kind by ASCII words, whatever its encoding."""
    try:
        with open_without_waiting(path) as file:
            return file.read(size).replace(b"\x00", b"").decode("ascii", errors="ignore")
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error


def decode_text(data: bytes, path: Path | str) -> str:
    encoding = _guess_encoding(data)
    if not (encoding.startswith(("utf-16", "utf-32", "gb")) or _is_utf8(data)):
        lines = data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        odd = {number: line for number, line in enumerate(lines, start=1) if not _is_utf8(line)}
        # Many plain lines outvote a few that are not.
        if (encoding := _guess_encoding(b"".join(odd.values()))) != "gb18030":
            return _decode_mixed(lines, odd, path)
    try:
        return data.decode(encoding if encoding in _ACCEPTED else "utf-8")
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
        raise InputError(path, _UNKNOWN, place=f"line {line}") from error


def _decode_mixed(lines: list[bytes], odd: dict[int, bytes], path: Path | str) -> str:
    """Decodes line by line, since rows get pasted between UTF-8 and Windows-1252 files."""
    for number, line in odd.items():
        if _NOT_WESTERN.search(line):
            raise InputError(path, _UNKNOWN, place=f"line {number}")
    numbered = enumerate(lines, start=1)
    return "".join(line.decode("cp1252" if n in odd else "utf-8") for n, line in numbered)


def _guess_encoding(data: bytes) -> str:
    found = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        include_encodings=_ACCEPTED + _REFUSED,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _clean_text(data: bytes, path: Path, long_lines: bool) -> str:
    if not long_lines:
        _check_lines(data, path)
    text = decode_text(data, path).rstrip("\x00\x1a").lstrip("\ufeff")
    if text.count("\x00") > 1 + len(text) // 1000:
        raise InputError(path, "not a text file")
    text = text.replace("\x00", "")
    text = re.sub(r"(?<!\r)\r++\n|\r", "\n", text) if "\r" in text else text
    if re.match(r"\s*```", text):  # pasted from a chat, with its Markdown fence
        text = re.sub(r"(?m)^```\w* *$", "", text)
    return text


def _check_lines(data: bytes, path: Path) -> None:
    """Checks the limits before decoding, since lines of text take far more memory than bytes."""
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise InputError(path, f"the file has over {MAX_LINES:,} lines: split it")
    start = 0
    while len(data) - start > MAX_LINE_BYTES:
        end = max(data.rfind(mark, start, start + MAX_LINE_BYTES + 1) for mark in (b"\n", b"\r"))
        if end < 0:
            line = 1 + max(data.count(mark, 0, start) for mark in (b"\n", b"\r"))
            cause = f"the line is over {MAX_LINE_BYTES // 10**6} MB: break it up"
            raise InputError(path, cause, place=f"line {line}")
        start = end + 1


# JSON and JSON Lines, with errors that name the line.


def read_values(path: Path) -> list[tuple[int, Any]]:
    """Each top-level value with the line where it starts: one for JSON, many for JSON Lines."""
    text = read_text(path, long_lines=True)
    decoder = json.JSONDecoder(object_pairs_hook=_object_reader(path), strict=False)
    values, line, start, end = [], 1, 0, 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise _invalid_json(path, error) from error
        except (RecursionError, ValueError) as error:
            cause = "the JSON is nested too deep, or a number too long"
            raise InputError(path, cause, place=f"line {line}") from error
        values.append((line, value))
    if not values:
        raise InputError(path, "the file is empty")
    return values


@contextmanager
def published_json(path: Path, kind: str) -> Iterator[Any]:
    """Yields a JSON file's value. A key or type that the block misses becomes an InputError.

    `kind` names the expected format in that error.
    """
    value = read_values(path)[0][1]
    try:
        yield value
    except KeyError as error:
        raise InputError(path, f"not in the format of {kind}: {error} was not found") from error
    except (TypeError, AttributeError, ValueError) as error:
        raise InputError(path, f"not in the format of {kind} ({error})") from error


def _invalid_json(path: Path, error: json.JSONDecodeError) -> InputError:
    # From 3.13, Python points at a trailing comma, and before that at the bracket after it.
    if error.msg.startswith("Illegal trailing comma"):
        bracket = len(error.doc) - len(error.doc[error.pos + 1 :].lstrip())
        error = json.JSONDecodeError(error.msg, error.doc, bracket)
    place = f"line {error.lineno}, column {error.colno}"
    return InputError(path, f"not valid JSON ({_explain(error)})", place=place)


def _explain(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments: remove this one"
    if before.endswith(",") and after.startswith(("]", "}")):
        return "remove the comma before this bracket"
    if after.startswith(("'", "\u201c")):
        return 'JSON needs straight double quotes: "'
    return error.msg if after.strip() else "the file ends too soon"


def _object_reader(path: Path) -> Callable[[list[tuple[str, Any]]], dict[str, Any]]:
    def read(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            for key, value in pairs:
                if value is not record[key] and value != record[key]:
                    cause = f"one object has the key `{key}` twice: put its values in a list"
                    raise InputError(path, cause)
        for key in _UNUSED_KEYS:
            record.pop(key, None)
        return record

    return read
