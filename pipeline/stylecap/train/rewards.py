"""The self-critical step (Rennie et al., 2017): SACO's Eq. 16, and MemCap's Eq. 8 and 9."""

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

Source = TypeVar("Source")
Key = TypeVar("Key")
Scores = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Reward(Generic[Source]):
    score: Callable[[Sequence[Source], Sequence[str]], Scores]  # of a caption for each source
    weight: float = 1.0
    sign_only: bool = False  # count only whether the baseline was beaten, not by how much


# Reference captions as training uses them: for the rewards, and to validate.


class Styled(Protocol):
    @property
    def style(self) -> str: ...


class CiderReward(Generic[Key]):
    """CIDEr-D with the end token as a word, or captions would learn to stop at "with a"."""

    def __init__(self, references: Mapping[Key, Sequence[str]]) -> None:
        self._references = {key: list(map(_closed, texts)) for key, texts in references.items()}
        self._cider = CiderD(self._references.values())

    def __call__(self, keys: Sequence[Key], captions: Sequence[str]) -> Scores:
        references = [self._references[key] for key in keys]
        return self._cider.scores([_closed(caption) for caption in captions], references)


class StyleReward:
    """1 for a caption that the classifier finds in its style, not factual nor in a rival style."""

    def __init__(self, classifier: StyleClassifier, rivals: Sequence[str]) -> None:
        self._classifier, self._rivals = classifier, rivals

    def __call__(self, sources: Sequence[Styled], captions: Sequence[str]) -> Scores:
        styles, verdicts = np.array([source.style for source in sources]), np.zeros(len(captions))
        for style in set(styles.tolist()) - {FACTUAL}:
            rows = np.flatnonzero(styles == style).tolist()
            words = [scored_words(captions[row]) for row in rows]
            verdicts[rows] = self._classifier.is_styled(words, style, self._rivals)
        return verdicts


def _closed(text: str) -> list[str]:
    return [*scored_words(text), END]
