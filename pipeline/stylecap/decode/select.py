"""`selection`: the score by which one of a few sampled captions is chosen.

It is the mean log-probability of the caption's tokens, plus `style` times the log-probability that
it is in its style and not in the nearest other. A logistic regression, the selector, gives that.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from stylecap.config import SelectionSettings
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.classifier import StyleClassifier, fit_classifier
from stylecap.text.corpus import sentences_by_style
from stylecap.text.words import scored_words


def fit_selector(captions: Sequence[Caption], left_out: Collection[str]) -> StyleClassifier:
    """Tells each style's training captions from factual ones, and from those that were left out.

    Text without a photo counts only for a style that has nothing else.
    """
    paired = {caption.style for caption in captions if caption.image and caption.split == "train"}
    used = (caption for caption in captions if caption.image or caption.style not in paired)
    labelled = (replace(c, style=FACTUAL) if c.id in left_out else c for c in used)
    return fit_classifier(sentences_by_style(labelled, "train"))


def selection_scores(
    selector: StyleClassifier,
    texts: Sequence[str],
    fluency: NDArray[np.float64],
    style: str,
    settings: SelectionSettings,
) -> NDArray[np.float64]:
    """`fluency` is each caption's mean log-probability of a token."""
    return fluency + settings.style * selector.log_lead(list(map(scored_words, texts)), style)
