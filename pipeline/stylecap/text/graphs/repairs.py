"""Mends the mistakes that parsers trained on prose make in captions."""

from collections.abc import Sequence

from stylecap.text.graphs.sentence import Word


def repair(words: Sequence[Word]) -> None:
    pass
