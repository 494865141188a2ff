"""Splitting a sentence into the words that models read and write, and joining them again.

The script decides: Chinese characters are segmented by jieba, wherever they stand.
"""

import re
import unicodedata
from collections.abc import Iterable

from stylecap.language import HAN
from stylecap.text.chinese.segmenting import segment

_WORD = re.compile(r"n't\b|'(?:s|re|ve|ll|d|m)\b|\w+?(?=n't\b)|\w+(?:-\w+|(?<=\d)[.,:]\d+)*|,")
_ATTACHED = re.compile(r" (?=,|n't\b|'(?:s|re|ve|ll|d|m)\b)")
_CHINESE = re.compile(rf"{HAN}(?:\s*{HAN})*")
_CHINESE_PAUSE = re.compile(f"[\u3001\u3002]+|(?<={HAN})[;:!?]+")
_CHINESE_GAP = re.compile(rf"(?<={HAN}) |(?<=\S) (?={HAN})")
_CHINESE_COMMA = re.compile(f"(?<={HAN}),+ ?|,+(?={HAN})")


def split_words(text: str) -> list[str]:
    """Lower-case words, split as the Penn Treebank does. Of punctuation, inner commas stay."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    if not text.isascii():
        text = _CHINESE.sub(_segmented, _CHINESE_PAUSE.sub(" , ", text))
    words: list[str] = _WORD.findall(text)
    real = [i for i, word in enumerate(words) if word != ","]
    return words[real[0] : real[-1] + 1] if real else []


def join_words(words: Iterable[str]) -> str:
    """Readable text: that of `split_words` comes apart into the same words again."""
    text = _ATTACHED.sub("", " ".join(words))
    if text.isascii():
        return text
    return _CHINESE_COMMA.sub(lambda run: "\uff0c" * run[0].count(","), _CHINESE_GAP.sub("", text))


def scored_words(text: str) -> list[str]:
    """The words that count in scores, rewards and language models: no punctuation at all."""
    return [word for word in split_words(text) if word != ","]


def _segmented(run: re.Match[str]) -> str:
    """Spaces count for nothing, so text that another tool has segmented gives the same words."""
    return f" {' '.join(segment(''.join(run[0].split())))} "
