"""Telling Chinese text from English by its characters."""

import re
from collections.abc import Iterable

from stylecap.settings import Language

HAN = "[\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]"
LANGUAGE_NAMES: dict[Language, str] = {"en": "English", "zh": "Chinese"}

_HAN, _OTHER_WORD = re.compile(HAN), re.compile("[A-Za-z\u3040-\u30ff]+")  # Latin, or kana


def is_chinese(text: str) -> bool:
    """A name in the other script does not change a sentence's language."""
    return not text.isascii() and len(_HAN.findall(text)) > len(_OTHER_WORD.findall(text))


def language_of(texts: Iterable[str]) -> Language:
    """That of most of them."""
    return "zh" if sum(1 if is_chinese(text) else -1 for text in texts if text) > 0 else "en"
