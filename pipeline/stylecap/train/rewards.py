"""Rewards for self-critical training, each of which scores captions that a network wrote."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from stylecap.eval.cider import CiderD
from stylecap.store.manifest import FACTUAL
from stylecap.text.classifier import StyleClassifier
from stylecap.text.vocabulary import END
from stylecap.text.words import scored_words

Source = TypeVar("Source")  # what a caption was written from: a photo with a style, or a sentence
Scores = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Reward(Generic[Source]):
    score: Callable[[Sequence[Source], Sequence[str]], Scores]  # of a caption for each source
    weight: float = 1.0
    sign_only: bool = False  # count only whether the baseline was beaten, not by how much


class HasStyle(Protocol):
    @property
    def style(self) -> str: ...


class CiderReward(Generic[Source]):
    """CIDEr-D with the end token as a word, or captions would learn to stop at "with a"."""

    def __init__(self, references: Mapping[Source, Sequence[str]]) -> None:
        self._references = {
            key: list(map(_with_end_token, texts)) for key, texts in references.items()
        }
        self._cider = CiderD(self._references.values())

    def __call__(self, sources: Sequence[Source], captions: Sequence[str]) -> Scores:
        references = [self._references[source] for source in sources]
        return self._cider.scores([_with_end_token(caption) for caption in captions], references)


class StyleReward:
    """1 if the classifier finds a caption in its source's style, and not in a rival; else 0."""

    def __init__(self, classifier: StyleClassifier, rivals: Sequence[str]) -> None:
        self._classifier, self._rivals = classifier, rivals

    def __call__(self, sources: Sequence[HasStyle], captions: Sequence[str]) -> Scores:
        styles, verdicts = np.array([source.style for source in sources]), np.zeros(len(captions))
        for style in set(styles.tolist()) - {FACTUAL}:
            rows = np.flatnonzero(styles == style).tolist()
            words = [scored_words(captions[row]) for row in rows]
            verdicts[rows] = self._classifier.is_styled(words, style, self._rivals)
        return verdicts


def _with_end_token(text: str) -> list[str]:
    return [*scored_words(text), END]
