"""MemCap's style classifier: for each style, a logistic regression against factual text.

Its features are the words and word pairs that a sentence contains.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from stylecap.errors import InputError, StylecapError
from stylecap.progress import track
from stylecap.store.files import atomic, check_stamp, read_json, stamp, write_json
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.corpus import require_factual_text, sentences_by_style

FORMAT, VERSION = "style classifier", 1
CONFIG, WEIGHTS = "classifier.json", "classifier.safetensors"
# These two bound the time and size of a run with hundreds of styles and all of COCO.
MAX_FACTUAL = 50_000
MAX_FEATURES = 100_000

Sentences = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class StyleClassifier:
    styles: list[str]
    columns: dict[str, int]  # for each feature
    weights: np.ndarray  # [styles, features]
    biases: np.ndarray  # [styles]

    def is_styled(self, sentences: Sentences, style: str, rivals: Sequence[str] = ()) -> np.ndarray:
        """Whether each sentence reads as `style` rather than as factual or any of the `rivals`."""
        if unknown := {style, *rivals} - set(self.styles):
            known = ", ".join(self.styles) or "none"
            raise StylecapError(f"no classifier for the style `{min(unknown)}`; there are: {known}")
        rows = [self.styles.index(name) for name in (style, *rivals)]
        log_odds = np.empty((len(sentences), len(rows)))  # against factual text
        for i, words in enumerate(sentences):
            active = self.weights[:, _active(words, self.columns)]
            log_odds[i] = (active.sum(axis=1) + self.biases)[rows]
        return (log_odds[:, 0] > 0) & (log_odds[:, 0] >= log_odds.max(axis=1))

    def save(self, folder: Path) -> None:
        with atomic(folder / WEIGHTS) as scratch:
            scratch.write_bytes(save({"weights": self.weights, "biases": self.biases}))
        about = {"styles": self.styles, "features": list(self.columns)}
        write_json(folder / CONFIG, stamp(FORMAT, VERSION) | about)

    @classmethod
    def load(cls, folder: Path) -> "StyleClassifier":
        about = read_json(folder / CONFIG)
        check_stamp(folder / CONFIG, about, FORMAT, VERSION)
        try:
            arrays = load_file(folder / WEIGHTS)
        except (OSError, SafetensorError) as error:
            raise InputError(folder / WEIGHTS, f"cannot be read ({error})") from error
        if arrays["weights"].shape != (len(about["styles"]), len(about["features"])):
            raise InputError(folder / WEIGHTS, f"does not belong with {CONFIG}")
        columns = {feature: i for i, feature in enumerate(about["features"])}
        return cls(about["styles"], columns, arrays["weights"], arrays["biases"])


def train_classifiers(captions: Sequence[Caption], folder: Path) -> dict[str, dict[str, float]]:
    """Fits on training captions, saves, and returns each style's figures on validation, x100.

    `recall` is the share of the style's captions that are called styled, `specificity` the share
    of factual ones that are not, and `accuracy` their mean. Each needs such captions to exist.
    """
    require_factual_text(captions)
    training = sentences_by_style(captions, "train")
    classifier = _fit(_spread(training.pop(FACTUAL), MAX_FACTUAL), training)
    classifier.save(folder)

    validation = sentences_by_style(captions, "val")
    figures = {}
    for style in classifier.styles:
        found = {}
        for name, source in (("recall", style), ("specificity", FACTUAL)):
            if source in validation:
                right = classifier.is_styled(validation[source], style) == (source == style)
                found[name] = 100 * float(right.mean())
        figures[style] = ({"accuracy": sum(found.values()) / 2} if len(found) == 2 else {}) | found
    return figures


def _fit(factual: Sentences, stylized: dict[str, list[list[str]]]) -> StyleClassifier:
    # Imported here, since they take a second and predicting needs neither.
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    counts = Counter(
        feature
        for sentences in (factual, *stylized.values())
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

    weights = np.zeros((len(stylized), len(columns)), np.float32)
    biases = np.zeros(len(stylized), np.float32)
    plain = matrix(factual)
    for row, sentences in enumerate(track(stylized.values(), "classifiers", "styles")):
        labels = np.repeat([0, 1], [len(factual), len(sentences)])
        with threadpool_limits(1):  # the same bytes with any number of cores
            model = LogisticRegression(class_weight="balanced", max_iter=1000)
            model.fit(sparse.vstack([plain, matrix(sentences)]), labels)
        weights[row], biases[row] = model.coef_[0], model.intercept_[0]
    return StyleClassifier(list(stylized), columns, weights, biases)


def _features(sentence: Sequence[str]) -> set[str]:
    words = [word for word in sentence if word != ","]
    return {*words, *map(" ".join, pairwise(words))}


def _active(words: Sequence[str], columns: dict[str, int]) -> list[int]:
    return sorted(columns[feature] for feature in _features(words) if feature in columns)


def _spread(sentences: Sentences, limit: int) -> Sentences:
    """At most `limit` of them, evenly spaced."""
    count = min(limit, len(sentences))
    return [sentences[i * len(sentences) // count] for i in range(count)]
