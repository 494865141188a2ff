"""Signs that a style was won by repeating a phrase, which `cls` and `ppl` both reward."""

from collections import Counter
from collections.abc import Container, Sequence

ENDING_WORDS = 3
STOCK_ENDINGS = 10
VARIETY = ("distinct", "copies", "top_ending", "endings")

Sentences = Sequence[Sequence[str]]


def variety(sentences: Sentences, training: Container[str]) -> dict[str, float]:
    """Shares, x100. `training` holds each training sentence's words, joined by spaces."""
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
