import random
import subprocess
import sys
from dataclasses import replace

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline

from stylecap.errors import InputError, StylecapError
from stylecap.store.manifest import Caption
from stylecap.text.classifier import StyleClassifier, train_classifiers

PLAIN = ["a", "dog", "cat", "runs", "sits", "on", "grass", "snow"]


def captions(style, extra, count, split="train"):
    draw = random.Random(f"{style}{split}")
    texts = (" ".join(draw.choices(PLAIN + extra, k=6)) for _ in range(count))
    return [Caption(f"{style}{i}", None, style, t, split, "own") for i, t in enumerate(texts)]


def corpus(split="train"):
    return captions("factual", [], 200, split) + captions("fond", ["love", "dear"], 40, split)


def test_predictions_and_figures_are_scikit_learns(tmp_path):
    training, validation = corpus(), corpus("val")
    figures = train_classifiers(training + validation, tmp_path)
    expected = make_pipeline(
        CountVectorizer(ngram_range=(1, 2), binary=True, token_pattern=r"\S+"),
        LogisticRegression(class_weight="balanced"),
    ).fit([c.text for c in training], [c.style == "fond" for c in training])
    expected = expected.predict([c.text for c in validation])

    found = StyleClassifier.load(tmp_path).is_styled([c.text.split() for c in validation], "fond")
    assert found.tolist() == expected.tolist()
    recall, specificity = 100 * expected[200:].mean(), 100 - 100 * expected[:200].mean()
    assert list(figures) == ["fond"]
    assert figures["fond"] == pytest.approx(
        {"accuracy": (recall + specificity) / 2, "recall": recall, "specificity": specificity}
    )


def test_only_the_text_of_training_rows_matters(tmp_path):
    train_classifiers(corpus(), tmp_path / "a")
    moved = [replace(c, id=f"x{c.id}", image="x.jpg") for c in reversed(corpus())]
    train_classifiers(moved + corpus("val") + corpus("test"), tmp_path / "b")
    first, second = ({p.name: p.read_bytes() for p in (tmp_path / r).iterdir()} for r in "ab")
    assert first == second


def test_five_sentences_a_style_and_odd_input(tmp_path):
    fond = [replace(c, text=f"{c.text} my love") for c in captions("fond", [], 5)]
    assert train_classifiers(captions("factual", [], 200) + fond, tmp_path) == {"fond": {}}
    classifier = StyleClassifier.load(tmp_path)
    sentences = [["a", "dog", "my", ",", "love"], ["a", "dog"], [], ["🐕"], ["dog"] * 300]
    assert classifier.is_styled(sentences, "fond").tolist() == [True, False, False, False, False]
    assert classifier.is_styled([], "fond").dtype == bool
    with pytest.raises(StylecapError, match="`sad`; there are: fond"):
        classifier.is_styled(sentences, "sad")


def test_factual_text_alone_gives_no_classifier(tmp_path):
    assert train_classifiers(captions("factual", [], 5), tmp_path) == {}
    assert StyleClassifier.load(tmp_path).styles == []


def test_without_factual_text_each_style_stands_against_the_others(tmp_path):
    words = {"fond": ["love"], "glum": ["rain"], "wry": ["alas"]}
    training = [c for style, extra in words.items() for c in captions(style, extra, 30)]
    train_classifiers(training, tmp_path)
    classifier, texts = StyleClassifier.load(tmp_path), [c.text for c in training]
    expected = make_pipeline(
        CountVectorizer(ngram_range=(1, 2), binary=True, token_pattern=r"\S+"),
        OneVsRestClassifier(LogisticRegression(class_weight="balanced")),
    ).fit(texts, [c.style for c in training])
    assert classifier.styles == list(words)
    found = classifier.log_odds([text.split() for text in texts])
    assert found == pytest.approx(expected.decision_function(texts), abs=1e-3)


def test_damaged_weights_are_refused(tmp_path):
    train_classifiers(corpus(), tmp_path)
    weights = tmp_path / "classifier.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(InputError, match="cannot be read"):
        StyleClassifier.load(tmp_path)


def test_predicting_does_not_import_scikit_learn(tmp_path):
    train_classifiers(corpus(), tmp_path)
    script = (
        "import pathlib, sys; from stylecap.text.classifier import StyleClassifier as C;"
        "C.load(pathlib.Path(sys.argv[1])).is_styled([['a']], 'fond');"
        "sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 0
