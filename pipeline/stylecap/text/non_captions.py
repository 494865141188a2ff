"""What stands where a caption should, and is none: placeholders, garbled text and flagged rows."""

import re
from collections.abc import Mapping

_PLACEHOLDER = re.compile(
    r"\[[\w-]+(?: [\w-]+){0,2}\]|<[\w-]+(?: [\w-]+){0,2}>|__\w+__|\{\{? ?\w+ ?\}\}?"
    r"|(?:n/a|nan|null|undefined|todo|tbd|no (?:caption|description)(?: available| provided)?"
    r"|quality issues are too severe to recognize visual content)\.?",
    re.IGNORECASE,
)
# What UTF-8, a Mac's accents and Central European letters become when read as Windows-1252.
_GARBLED = re.compile(
    "\ufffd|\xc3[\xa1-\xbf]|\xe2\u20ac|\xf0\u0178|[a-z][ŽŠŸŒÕÒÓ]|[a-zà-ÿ][³¹¿¶¼¾][a-zà-ÿ]"
)
_VERDICTS = "rejected|(?:pre)?canned|spam|cancell?ed|deleted|discarded|flagged|invalid"
_ROW = r"[\W_]*+(?:caption|annotation|response|answer|row)?[\W_]*+"
_FLAG = re.compile(rf"{_ROW}(?:is|was)?[\W_]*(?:{_VERDICTS}){_ROW}", re.IGNORECASE)
# Not `is_valid`, which is fastai's name for the validation split.
_APPROVAL = re.compile(rf"{_ROW}(?:is|was)?[\W_]*(?:approved|accepted)", re.IGNORECASE)
_STATUS = re.compile(r".*(?:status|verdict|review)", re.IGNORECASE)


def why_no_caption(text: str) -> str | None:
    if _PLACEHOLDER.fullmatch(text.strip()):
        return f"the caption is a placeholder ({text.strip()})"
    if not text.isascii() and (found := _GARBLED.search(text)):
        return f"the caption is garbled by a wrong encoding ({found[0]}): save the text as UTF-8"
    return None


def is_flag(name: str) -> bool:
    """Whether a column or key of this name can set a row aside."""
    return _setting_aside(name) is not None


def _setting_aside(name: str) -> str | None:
    """The pattern of the values that do so."""
    if len(name) > 100:
        return None
    if _FLAG.fullmatch(name):
        return r"true|yes|y|x|1|1\.0"
    if _APPROVAL.fullmatch(name):
        return r"false|no|n|0|0\.0"
    return _VERDICTS if _STATUS.fullmatch(name) else None


def why_flagged(row: Mapping[str, object]) -> str | None:
    """Such as `is_rejected: true`, or `status: rejected`."""
    for name, value in row.items():
        if isinstance(value, str | int | float) and (pattern := _setting_aside(name)):
            said = str(value).strip().lower()
            if re.fullmatch(pattern, said):
                return f"the data set flags the row (`{name}` is {said})"
    return None
