import pytest

from stylecap.errors import UnavailableError
from stylecap.eval.statistics import figures
from stylecap.eval.style import commonest_ending, perplexity_statistics, variety
from stylecap.text.ngrams import TrigramModel
from tests.eval.stand_ins import evaluate, manifest, write

HUMAN = {
    "factual": ["a dog", "a fond dog", "a cat", "a cow"],
    "fond": ["fond", "so fond", "fond glum glum", "a dog"],
    "glum": ["glum", "so glum", "glum too", "very glum"],
}
CAPTIONS = manifest(
    *((None, style, f"a {style} dog", "train") for style in HUMAN),
    *(
        (f"{n}.jpg", style, text, "test")
        for style, texts in HUMAN.items()
        for n, text in enumerate(texts, start=1)
    ),
    ("1.jpg", "fond", "a second reference", "test"),
    ("9.jpg", "fond", "not of this split", "val"),
)


@pytest.fixture
def written(tmp_path):
    write(tmp_path, "factual", "a dog", "glum", "a cat", "")
    write(tmp_path, "fond", "Fond!", "fond, glum, glum", "glum", "a dog")
    write(tmp_path, "glum", "glum", "glum", "glum", "a glum dog")
    return tmp_path


def test_cls_is_against_factual_text_and_the_confusion_against_every_style(written):
    evaluation = evaluate(written, CAPTIONS, "cls")
    found = {style: row["cls"] for style, row in evaluation.scores.items()}
    assert found == {"factual": 50, "fond": 50, "glum": 100, "all": 75}
    human = {style: row["human"]["cls"] for style, row in evaluation.details.items()}
    assert human == {"factual": 75, "fond": 75, "glum": 100, "all": 87.5}
    assert evaluation.details["fond"]["judges"]["cls"] == {
        "accuracy": (100 * 3 / 5 + 100 * 3 / 4) / 2,
        "confusion": {"fond": 25, "glum": 50, "factual": 25},
        "human_confusion": {"fond": 50, "factual": 25, "glum": 25},
    }
    accuracies = [evaluation.details[s]["judges"]["cls"]["accuracy"] for s in ("factual", "all")]
    assert accuracies == [(75 + (60 + 100) / 2) / 2, (67.5 + 100) / 2]


def test_a_judge_that_is_missing_costs_only_its_own_metric(written, caplog):
    def missing():
        raise UnavailableError("none was trained")

    pooled = evaluate(written, CAPTIONS, "cls_bert", "ppl", judge=missing).scores["all"]
    assert (pooled["cls_bert"], pooled["ppl"] > 1) == ("unavailable: none was trained", True)
    assert caplog.messages == ["cls_bert unavailable: none was trained"]


def test_a_style_without_photos_stands_beside_its_held_out_text(tmp_path):
    write(tmp_path, "wry", "wry", "a dog", "a cat")
    text = [(None, "wry", "so wry", "train"), (None, "wry", "wry indeed", "val")]
    evaluation = evaluate(tmp_path, CAPTIONS + manifest(*text), "cls", "ppl")
    assert evaluation.scores["all"]["cls"] == pytest.approx(100 / 3)
    assert [evaluation.details["wry"]["human"][key] for key in ("cls", "oov")] == [100, 50]
    assert evaluation.details["wry"]["judges"]["cls"]["accuracy"] == 100


def test_perplexity_is_of_the_corpus_and_leaves_unknown_words_out():
    logs = {("a",): -1, ("dog",): -2, ("</s>",): -0.5, ("<s>", "a"): -0.25, ("a", "dog"): -0.125}
    model = TrigramModel(logs, {("<s>",): -0.75})
    rows = perplexity_statistics(model, [["a", "dog"], ["a", "yak", "dog"], []])
    total = (-0.25 - 0.125 - 0.5) + (-0.25 - 2 - 0.5) + (-0.75 - 0.5)
    expected = {"ppl": 10 ** (-total / (5 - 1 + 3)), "oov": 100 / 5}
    assert figures("ppl", rows.sum(axis=0)) == pytest.approx(expected)


def test_variety():
    texts = ["a dog is in love"] * 2 + ["a cat is in love", "a cow was in love"]
    sentences = [text.split() for text in texts + [f"ending number {n}" for n in range(16)]]
    assert commonest_ending(sentences) == "is in love"
    assert variety(sentences, {"a dog is in love", "a cat"}) == {
        "distinct": 100 * 19 / 20,
        "copies": 100 * 2 / 20,
        "top_ending": 100 * 3 / 20,
        "endings": 100 * (3 + 9) / 20,
    }
