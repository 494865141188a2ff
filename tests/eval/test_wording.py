import numpy as np
import pytest

from stylecap.config import EvaluateSettings
from stylecap.eval.evaluate import MetricLoaders, evaluate_captions
from stylecap.text.wording import has_repeat, pet_word, wording
from tests.eval.stand_ins import WordJudge, manifest, unwanted, write


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a dog jumps over a log to catch the log", True),
        ("a man riding a bike enjoys the ride", True),
        ("two dogs running after a dog", True),
        ("a dress and two dresses", True),
        ("a man in a hat and a boy in the rain", False),
        ("a red ring on a bed", False),
    ],
)
def test_a_repeat_is_a_content_word_in_any_inflection(text, expected):
    assert has_repeat(text.split()) == expected


def test_the_figures_on_a_corpus_that_can_be_counted():
    ours = [t.split() for t in ("a dog loves", "a cat loves love", "a dog loves", "a dog")]
    theirs = [t.split() for t in ("a dog naps", "a cat loves", "a dog barks", "a hen")]
    assert wording(ours, theirs) == {"repeats": 25, "words": 100 * 3 / 6, "pet_word": 75 - 25}
    assert pet_word(ours, theirs)[0] == "loves"
    assert wording(ours, []) == {"repeats": 25}


def test_each_figure_has_the_references_beside_it(tmp_path):
    captions = manifest(
        *((None, style, f"{style} dog", "train") for style in ("factual", "glad", "sad")),
        ("1.jpg", "sad", "a sad dog", "test"),
        ("2.jpg", "sad", "a sad sad cat", "test"),
    )
    write(tmp_path, "sad", "sad", "sad glad glad")
    judge = lambda: WordJudge("factual", "glad", "sad")  # noqa: E731
    loaders = MetricLoaders(
        unwanted,
        {"cls": unwanted, "cls_bert": judge},
        unwanted,
        relevance=lambda: lambda _, texts: np.array(["dog" in text for text in texts]) / 2,
        sense=lambda: lambda sentences: np.array([len(words) / 10 for words in sentences]),
    )
    settings = EvaluateSettings(metrics=["own_style", "cls_bert", "sense", "relevance"])
    evaluation = evaluate_captions(tmp_path, captions, [], settings, "test", loaders)
    names = "own_style", "cls_bert", "sense", "relevance", "repeats", "pet_word"
    for style in ("sad", "all"):
        ours, human = evaluation.scores[style], evaluation.details[style]["human"]
        assert [ours[name] for name in names] == pytest.approx([50, 100, 20, 0, 50, 50])
        assert [human[name] for name in names] == pytest.approx([100, 100, 35, 25, 50, 50])
        assert evaluation.details[style]["pet_word"] == "glad"
        assert evaluation.details[style]["human_pet_word"] == "cat"
