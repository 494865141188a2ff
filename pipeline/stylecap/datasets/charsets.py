"""Text files in the encodings that editors and spreadsheets save."""

import codecs
import re
from pathlib import Path

import charset_normalizer

from stylecap.errors import InputError

MAX_FILE_BYTES = 1_000_000_000

_MARKS = (  # UTF-32's little-endian mark begins with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")
# What Windows-1252 makes of a Mac's or DOS's accents and quotes, and of Central European letters.
_NOT_WESTERN = re.compile(r"[a-z][ŽŠŸŒÕÒÓ]|[a-z][\u02c6‡‰†ƒ\u02dc\u201a„³¹¿£±¶¼¾¤][a-z]|[\ufffd]")


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(path, f"the file is over {MAX_FILE_BYTES // 10**6:,} MB: split it")
        return path.read_bytes()
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error


def read_text(path: Path) -> str:
    """The file's text, with `\\n` for every kind of line end."""
    text = _decode(read_bytes(path), path).rstrip("\x00\x1a").lstrip("\ufeff")
    if text.count("\x00") > 1 + len(text) // 1000:
        raise InputError(path, "not a text file")
    text = text.replace("\x00", "")
    text = re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text
    if text.lstrip().startswith("```"):  # pasted from a chat, with its Markdown fence
        text = re.sub(r"(?m)^```\w* *$", "", text)
    return text


def read_lines(path: Path) -> list[tuple[str, str]]:
    """The place and the text of each line that is not blank."""
    lines = enumerate(read_text(path).split("\n"), start=1)
    return [(f"line {number}", line.strip()) for number, line in lines if line.strip()]


def opening(path: Path, size: int = 4096) -> str:
    """Enough of a file's start to tell its kind by ASCII words, whatever its encoding."""
    try:
        with path.open("rb") as file:
            return file.read(size).replace(b"\x00", b"").decode("ascii", errors="ignore")
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error


def _decode(data: bytes, path: Path) -> str:
    if encoding := _wide_encoding(data):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError as error:
            raise InputError(path, f"not text, or {encoding.upper()} that was cut short") from error
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _decode_windows(data, path)


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:2000]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 5 and min(even, odd) < len(start) / 20:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _decode_windows(data: bytes, path: Path) -> str:
    """Reads as Windows-1252 whatever is not UTF-8, since rows get pasted from one into the other.

    Any bytes are valid in some old encoding, so a result that looks wrong is refused.
    """

    def western(stray: re.Match[str]) -> str:
        return stray[0].encode(errors="surrogateescape").decode("cp1252", errors="replace")

    escaped = data.decode(errors="surrogateescape")
    text = _STRAY_BYTES.sub(western, escaped)  # as long as `escaped`
    odd = _NOT_WESTERN.search(text) or re.search("[\udc80-\udcff]{4}", escaped)
    if odd and "\x00" not in text:
        guess = charset_normalizer.from_bytes(data[:1_000_000]).best()
        perhaps = f" (perhaps {guess.encoding})" if guess and guess.encoding != "cp1252" else ""
        line = len(text[: odd.end()].splitlines())
        cause = f"the encoding is not UTF-8, UTF-16 or Windows-1252{perhaps}: save it as UTF-8"
        raise InputError(path, cause, place=f"line {line}")
    return text
