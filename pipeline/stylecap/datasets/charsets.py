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
_COMMON_CHINESE = frozenset(
    "\u3001\u3002\uff01\uff0c\uff1a\uff1b\uff1f\u201c\u201d"
    "的一是不了在人有我他她它这那个们中来上下大小为和国地到以说时要就出会可也你对生能而子得于着"
    "自之年过发后前作里用道行所然家种事成方多经么去法学如都同现当没动面起看定天分还进好部其些主"
    "样理心本开但因只从想实日者意无力与长把机十第公已工使情明性知全三两又关点正外将高间由问很最"
    "重物手应向头文体美相见被什二等新己身果加月话合回内信表老给世位次度门常先海通儿东声立比员水"
    "名真走几口平气活更别打女男孩狗猫车马草山雪花树风光白黑红蓝绿黄色衣服球玩跑跳坐站穿戴骑吃笑"
    "爱群条图片照边街路河空阳像幽默浪漫积极消描述格视频"
)


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(path, f"the file is over {MAX_FILE_BYTES // 10**6:,} MB: split it")
        return path.read_bytes()
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error


def read_text(path: Path) -> str:
    """The file's text, with `\\n` for every kind of line end."""
    text = decode_text(read_bytes(path), path).rstrip("\x00\x1a").lstrip("\ufeff")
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


def decode_text(data: bytes, path: Path | str) -> str:
    if encoding := _wide_encoding(data):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError as error:
            raise InputError(path, f"not text, or {encoding.upper()} that was cut short") from error
    try:
        return data.decode()
    except UnicodeDecodeError:
        return _decode_chinese(data, path) or _decode_windows(data, path)


def _decode_chinese(data: bytes, path: Path | str) -> str | None:
    """GB18030, which holds GBK. Other encodings may read as it too, but as rare characters."""
    text = data.decode("gb18030", errors="surrogateescape")
    wide = re.findall(r"[^\x00-\x7f]", text[:1_000_000])
    common = sum(letter in _COMMON_CHINESE for letter in wide)
    mostly_utf8 = data.decode(errors="replace").count("\ufffd") < len(wide) / 5
    if common < max(2, 0.3 * len(wide)) or mostly_utf8:
        return None
    text = text.replace("\udc80", "\u20ac")  # Windows's own addition to GBK
    if stray := _STRAY_BYTES.search(text):
        line = text.count("\n", 0, stray.start()) + 1
        raise InputError(path, "GB18030 with a broken character", place=f"line {line}")
    return text


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    start = data[:2000]
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 5 and min(even, odd) < len(start) / 20:
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _decode_windows(data: bytes, path: Path | str) -> str:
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
        cause = f"not UTF-8, UTF-16, GB18030 or Windows-1252{perhaps}: save it as UTF-8"
        raise InputError(path, cause, place=f"line {line}")
    return text
