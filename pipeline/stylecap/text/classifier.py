"""MemCap's style classifier: for each style, a logistic regression against factual text.

Its features are the words and word pairs that a sentence contains. Where the data have no factual
text, as in PERSONALITY-CAPTIONS, each style stands against the others instead. The two classes
are weighted equally.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from stylecap.errors import InputError, StylecapError
from stylecap.progress import track
from stylecap.store.arrays import read_arrays, write_arrays
from stylecap.store.files import check_stamp, read_json, stamp, write_json
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.corpus import sentences_by_style
from stylecap.text.words import Sentences

FORMAT, VERSION = "style classifier", 1
CONFIG, WEIGHTS = "classifier.json", "classifier.safetensors"
# These two bound the time and size of a run with hundreds of styles and all of COCO.
MAX_BACKGROUND = 50_000
MAX_FEATURES = 100_000

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class StyleClassifier:
    styles: list[str]  # the factual one, if the data have it, is a row of zeros
    columns: dict[str, int]  # for each feature
    weights: np.ndarray  # [styles, features]
    biases: np.ndarray  # [styles]

    def log_odds(self, sentences: Sentences) -> np.ndarray:
        """[sentences, styles]"""
        log_odds = np.empty((len(sentences), len(self.styles)))
        for i, words in enumerate(sentences):
            log_odds[i] = self.weights[:, _active(words, self.columns)].sum(axis=1) + self.biases
        return log_odds

    def log_lead(self, sentences: Sentences, style: str) -> np.ndarray:
        """The log-probability that each reads as `style` and not as its nearest rival."""
        if style not in self.styles:
            return np.zeros(len(sentences))
        log_odds, column = self.log_odds(sentences), self.styles.index(style)
        lead = log_odds[:, column] - np.delete(log_odds, column, axis=1).max(axis=1)
        return -np.logaddexp(0, -lead)

    def is_styled(self, sentences: Sentences, style: str, rivals: Sequence[str] = ()) -> np.ndarray:
        """Whether each sentence reads as `style` rather than as factual or any of the `rivals`."""
        if unknown := {style, *rivals} - set(self.styles):
            known = ", ".join(name for name in self.styles if name != FACTUAL) or "none"
            raise StylecapError(f"no classifier for the style `{min(unknown)}`; there are: {known}")
        log_odds = self.log_odds(sentences)[:, [self.styles.index(s) for s in (style, *rivals)]]
        return (log_odds[:, 0] > 0) & (log_odds[:, 0] >= log_odds.max(axis=1))

    def save(self, folder: Path) -> None:
        write_arrays(folder / WEIGHTS, {"weights": self.weights, "biases": self.biases})
        about = {"styles": self.styles, "features": list(self.columns)}
        write_json(folder / CONFIG, stamp(FORMAT, VERSION) | about)

    @classmethod
    def load(cls, folder: Path) -> "StyleClassifier":
        about = read_json(folder / CONFIG)
        check_stamp(folder / CONFIG, about, FORMAT, VERSION)
        weights, biases = read_arrays(folder / WEIGHTS, ("weights", "biases"))
        if weights.shape != (len(about["styles"]), len(about["features"])):
            raise InputError(folder / WEIGHTS, f"does not belong with {CONFIG}")
        columns = {feature: i for i, feature in enumerate(about["features"])}
        return cls(about["styles"], columns, weights, biases)


def train_classifiers(captions: Sequence[Caption], folder: Path) -> dict[str, dict[str, float]]:
    """Fits on training captions, saves, and returns each style's figures on validation, x100.

    `recall` is the share of the style's captions that are called styled, `specificity` the share
    of factual ones that are not, and `accuracy` their mean. Each needs such captions to exist.
    """
    classifier = fit_classifier(sentences_by_style(captions, "train"))
    classifier.save(folder)

    validation = sentences_by_style(captions, "val")
    figures = {}
    for style in (style for style in classifier.styles if style != FACTUAL):
        found = {}
        for name, source in (("recall", style), ("specificity", FACTUAL)):
            if source in validation:
                right = classifier.is_styled(validation[source], style) == (source == style)
                found[name] = 100 * float(right.mean())
        figures[style] = ({"accuracy": sum(found.values()) / 2} if len(found) == 2 else {}) | found
    return figures


def fit_classifier(training: Mapping[str, Sentences]) -> StyleClassifier:
    """From each style's sentences. With fewer than two styles, the classifier is empty."""
    if len(training) < 2:
        return StyleClassifier([], {}, np.zeros((0, 0), np.float32), np.zeros(0, np.float32))

    # Imported here, since they take a second and predicting needs neither.
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    stylized = {style: sentences for style, sentences in training.items() if style != FACTUAL}
    sources = [FACTUAL] if FACTUAL in training else list(training)
    background = _spread([(s, words) for s in sources for words in training[s]], MAX_BACKGROUND)
    owners = np.array([style for style, _ in background])
    plain = [words for _, words in background]
    counts = Counter(
        feature
        for sentences in (plain, *stylized.values())
        for words in sentences
        for feature in _features(words)
    )
    commonest = sorted(counts, key=lambda feature: (-counts[feature], feature))[:MAX_FEATURES]
    columns = {feature: i for i, feature in enumerate(commonest)}

    def matrix(sentences: Sentences) -> sparse.csr_matrix:
        rows = [_active(words, columns) for words in sentences]
        starts = np.cumsum([0, *map(len, rows)])
        entries = (np.ones(starts[-1]), [column for row in rows for column in row], starts)
        return sparse.csr_matrix(entries, shape=(len(rows), len(columns)))

    styles = list(training)
    weights = np.zeros((len(styles), len(columns)), np.float32)
    biases = np.zeros(len(styles), np.float32)
    rows = matrix(plain)
    with threadpool_limits(1):  # the same bytes with any number of cores
        for style, sentences in track(stylized.items(), "classifiers", "styles"):
            against, row = rows[owners != style], styles.index(style)
            labels = np.repeat([0, 1], [against.shape[0], len(sentences)])
            model = LogisticRegression(class_weight="balanced", max_iter=1000)
            model.fit(sparse.vstack([against, matrix(sentences)]), labels)
            weights[row], biases[row] = model.coef_[0], model.intercept_[0]
    return StyleClassifier(styles, columns, weights, biases)


def _features(sentence: Sequence[str]) -> set[str]:
    words = [word for word in sentence if word != ","]
    return {*words, *map(" ".join, pairwise(words))}


def _active(words: Sequence[str], columns: dict[str, int]) -> list[int]:
    return sorted(columns[feature] for feature in _features(words) if feature in columns)


def _spread(sentences: Sequence[T], limit: int) -> list[T]:
    """At most `limit` of them, evenly spaced."""
    count = min(limit, len(sentences))
    return [sentences[i * len(sentences) // count] for i in range(count)]
