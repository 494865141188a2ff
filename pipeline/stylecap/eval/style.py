"""Whether sentences are in a style (classification, perplexity), and how varied they are."""

import math
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from statistics import fmean
from typing import Protocol

import numpy as np

from stylecap.errors import UnavailableError
from stylecap.store.manifest import FACTUAL
from stylecap.text.corpus import NEEDS_TWO_STYLES
from stylecap.text.ngrams import END, START, TrigramModel
from stylecap.text.words import Sentences

MISTAKEN_FOR = 5  # styles that a row of the confusion lists, beside the right one
ENDING_WORDS = 3
STOCK_ENDINGS = 10  # the commonest endings, whose joint share is the figure `endings`
VARIETY = ("distinct", "copies", "top_ending", "endings")


class Judge(Protocol):
    """A style classifier: the logistic regression of text/classifier.py, or BERT."""

    @property
    def styles(self) -> list[str]: ...

    def log_odds(self, sentences: Sentences) -> np.ndarray:
        """[sentences, styles]"""


class Classification:
    """A judge's classification of some sentences. An empty sentence is in no style."""

    def __init__(self, judge: Judge, sentences: Sentences) -> None:
        if not judge.styles:
            raise UnavailableError(NEEDS_TWO_STYLES)
        self._styles, self._log_odds = judge.styles, judge.log_odds(sentences)
        self._has_words = np.array([bool(words) for words in sentences], bool)

    def comes_first(self, style: str) -> np.ndarray:
        """Whether each reads as `style` rather than as any other, the factual one included."""
        return (self._log_odds.argmax(axis=1) == self._styles.index(style)) & self._has_words

    def in_style(self, style: str) -> np.ndarray:
        """Whether each reads as `style` rather than as factual, which is the papers' `cls`.

        The factual style, and any style of data that have no factual text, must beat all others.
        """
        if FACTUAL not in self._styles or style == FACTUAL:
            return self.comes_first(style)
        own, plain = (self._log_odds[:, self._styles.index(name)] for name in (style, FACTUAL))
        return (own > plain) & self._has_words

    def confusion(self, style: str) -> dict[str, float]:
        """A row of the confusion matrix, x100: `style`, then those most often chosen instead."""
        best = self._log_odds[self._has_words].argmax(axis=1)
        counts = np.bincount(best, minlength=len(self._styles))
        shares = dict(zip(self._styles, (100 * counts / len(self._log_odds)).tolist(), strict=True))
        others = sorted((s for s in shares if s != style and shares[s]), key=lambda s: -shares[s])
        return {name: shares[name] for name in (style, *others[:MISTAKEN_FOR])}


def accuracy(
    held_out: Mapping[str, Classification], style: str, styles: Sequence[str]
) -> float | None:
    """The balanced accuracy of `in_style` on the human text of each style, x100.

    The style's own text and the text that it is told from count half each. Where no style is
    factual, this is the share of its own text that is recognised. It is None if either is lacking.
    """
    rivals = [FACTUAL] if style != FACTUAL else [name for name in held_out if name != FACTUAL]
    if style not in held_out:
        return None
    recall = 100 * held_out[style].in_style(style).mean()
    if FACTUAL not in styles:
        return float(recall)
    if alarms := [held_out[name].in_style(style).mean() for name in rivals if name in held_out]:
        return float(recall + 100 * (1 - fmean(alarms))) / 2
    return None


def perplexity_statistics(model: TrigramModel, sentences: Sentences) -> np.ndarray:
    """For each sentence: the log10 probability of its known words, 1, its words, those unknown."""
    rows = []
    for words in sentences:
        tokens = (START, *words, END)
        logs = [model.log_probability(tokens[max(0, i - 2) : i + 1]) for i in range(1, len(tokens))]
        known = [log for log in logs if log > -math.inf]
        rows.append([sum(known), 1, len(words), len(logs) - len(known)])
    return np.array(rows, float)


def variety(sentences: Sentences, training: Container[str]) -> dict[str, float]:
    """Signs that a style was won by repeating a phrase, which `cls` and `ppl` both reward.

    They are the shares, x100, of distinct sentences, of copies from training, and of sentences with
    the commonest ending or one of the ten commonest. `training` holds each training sentence's
    words, joined by spaces.
    """
    texts = [" ".join(words) for words in sentences]
    endings = [count for _, count in _endings(sentences)]
    counts = (
        len(set(texts)),
        sum(text in training for text in texts),
        endings[0],
        sum(endings[:STOCK_ENDINGS]),
    )
    return {name: 100 * n / len(texts) for name, n in zip(VARIETY, counts, strict=True)}


def commonest_ending(sentences: Sentences) -> str:
    return _endings(sentences)[0][0]


def _endings(sentences: Sentences) -> list[tuple[str, int]]:
    return Counter(" ".join(words[-ENDING_WORDS:]) for words in sentences).most_common()
