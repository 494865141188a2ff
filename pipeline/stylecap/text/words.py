"""Splitting a sentence into the words that models read and write, and joining them again.

The script decides: Chinese characters are segmented by jieba, wherever they stand.
"""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

import regex

from stylecap.store.manifest import Caption
from stylecap.text.language import HAN

Sentences = Sequence[Sequence[str]]  # the words of each

MAX_WORDS, MAX_CHARACTERS = 500, 10_000  # of a text to parse or score, which takes quadratic time

# Python's own `\w` leaves out combining marks, which are the vowels of many scripts.
# Joiners and Hebrew's geresh also stand inside words.
_FIRST, _NEXT = r"[\p{L}\p{N}_]", r"[\p{L}\p{N}_\p{M}\u200c\u200d\u05f3\u05f4]"
_WORD = regex.compile(
    rf"n't\b|'(?:s|re|ve|ll|d|m)\b|{_FIRST}{_NEXT}*?(?=n't\b)"
    rf"|{_FIRST}{_NEXT}*(?:-{_FIRST}{_NEXT}*|(?<=\d)[.,:]\d+)*|,"
)
_EMOJI_MARKS = re.compile("[\ufe00-\ufe0f\u20e3]")
_ATTACHED = re.compile(r" (?=,|n't\b|'(?:s|re|ve|ll|d|m)\b)")
_CHINESE = re.compile(rf"{HAN}(?:\s*{HAN})*")
_CHINESE_PAUSE = re.compile(f"[\u3001\u3002]+|(?<={HAN})[;:!?]+")
_CHINESE_GAP = re.compile(rf"(?<={HAN}) |(?<=\S) (?={HAN})")
_CHINESE_COMMA = re.compile(f"(?<={HAN}),+ ?|,+(?={HAN})")

TOKENIZED = ("flickrstyle", "flickr8k", "flickr30k")  # the sources whose text is like "a dog 's ."
_GAP = re.compile(r" (?=[,.;:!?)]|n't\b|'(?:s|re|ve|ll|d|m)\b)|(?<=\() ")
_QUOTED = re.compile(r'" ?([^"]*?) ?"')


def split_words(text: str) -> list[str]:
    """Lower-case words, split as the Penn Treebank does. Of punctuation, inner commas stay."""
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    if not text.isascii():
        # NFKC takes a vowel of Thai and one of Lao apart.
        text = text.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
        text = _EMOJI_MARKS.sub("", text)
        text = _CHINESE.sub(_segmented, _CHINESE_PAUSE.sub(" , ", text))
    words: list[str] = _WORD.findall(text)
    kept = [i for i, word in enumerate(words) if word != ","]
    return words[kept[0] : kept[-1] + 1] if kept else []


def join_words(words: Iterable[str]) -> str:
    """Readable text, which `split_words` takes apart into the same words again."""
    text = _ATTACHED.sub("", " ".join(words))
    if text.isascii():
        return text
    return _CHINESE_COMMA.sub(lambda run: "\uff0c" * run[0].count(","), _CHINESE_GAP.sub("", text))


def scored_words(text: str) -> list[str]:
    """The words that count in scores, rewards and language models: no punctuation at all."""
    return [word for word in split_words(text) if word != ","]


def why_too_long(text: str) -> str | None:
    if len(text) > MAX_CHARACTERS:
        return f"over {MAX_CHARACTERS:,} characters"
    if len(text) > MAX_WORDS and len(split_words(text)) > MAX_WORDS:
        return f"over {MAX_WORDS} words"
    return None


def detokenize(text: str) -> str:
    """Text that was published as tokens, without the spaces before its punctuation."""
    return _QUOTED.sub(r'"\1"', _GAP.sub("", " ".join(text.split())))


def as_written(caption: Caption) -> str:
    """A caption as a sentence, for a decoder that keeps case. Only `TOKENIZED` sources change."""
    if caption.source not in TOKENIZED:
        return caption.text
    text = detokenize(caption.text).rstrip(" .,")
    return text[:1].upper() + text[1:] + ("" if text.endswith(("!", "?")) else ".")


# Chinese words, by jieba.


def _segmented(run: re.Match[str]) -> str:
    """Spaces count for nothing, so text that another tool has segmented gives the same words."""
    return f" {' '.join(segment(''.join(run[0].split())))} "


@lru_cache(maxsize=2**17)
def segment(characters: str) -> tuple[str, ...]:
    """The words of an unbroken run of Chinese characters."""
    return tuple(_tokenizer().cut(characters))


def dictionary_tag(word: str) -> str:
    """Its part of speech in jieba's dictionary, such as `n` or `v`; empty if it is not there."""
    return _tags().get(word, "")


@cache
def _tokenizer() -> Any:
    """A private one: no program's `add_word` changes it, and it trusts no cache file in /tmp."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about its escapes and its use of pkg_resources
        import jieba

    tokenizer = jieba.Tokenizer()
    tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
    tokenizer.initialized = True
    return tokenizer


@cache
def _tags() -> dict[str, str]:
    with _tokenizer().get_dict_file() as file:
        return {word: tag for word, _, tag in map(str.split, file.read().decode().splitlines())}
