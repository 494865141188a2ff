"""Splitting a sentence into the words that models read and write, and joining them again."""

import re
import unicodedata
from collections.abc import Iterable

_WORD = re.compile(r"n't\b|'(?:s|re|ve|ll|d|m)\b|\w+?(?=n't\b)|\w+(?:-\w+|(?<=\d)[.,:]\d+)*|,")
_ATTACHED = re.compile(r" (?=,|n't\b|'(?:s|re|ve|ll|d|m)\b)")


def split_words(text: str) -> list[str]:
    """Lower-case words, split as the Penn Treebank does. Of punctuation, inner commas stay."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    words: list[str] = _WORD.findall(text)
    real = [i for i, word in enumerate(words) if word != ","]
    return words[real[0] : real[-1] + 1] if real else []


def join_words(words: Iterable[str]) -> str:
    """Readable text that `split_words` takes apart into the same words."""
    return _ATTACHED.sub("", " ".join(words))


def scored_words(text: str) -> list[str]:
    """The words that count in scores, rewards and language models: no punctuation at all."""
    return [word for word in split_words(text) if word != ","]
