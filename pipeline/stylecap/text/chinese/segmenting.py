"""jieba's words, and its dictionary."""

import warnings
from functools import cache, lru_cache
from typing import Any


@lru_cache(maxsize=2**17)
def segment(characters: str) -> tuple[str, ...]:
    """The words of an unbroken run of Chinese characters."""
    return tuple(_tokenizer().cut(characters))


def dictionary_tag(word: str) -> str:
    """Its part of speech in jieba's dictionary, such as `n` or `v`; empty if it is not there."""
    return _tags().get(word, "")


@cache
def _tokenizer() -> Any:
    """Our own, which no program's `add_word` changes, and with no cache file in /tmp to trust."""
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
