import json

import pytest
from pycocoevalcap.cider.cider import Cider

from stylecap.config import COCO_METRICS
from stylecap.errors import InputError
from stylecap.eval import statistics
from stylecap.eval.results import FILES, Evaluation
from stylecap.store.files import write_json
from stylecap.store.manifest import Photo, Skipped, requests_for, write_results
from stylecap.text.classifier import StyleClassifier, train_classifiers
from stylecap.ui.cli.overlay import read_presets
from tests.eval.stand_ins import evaluate, manifest, write

CAPTIONS = manifest(
    ("1.jpg", "factual", "A dog runs.", "test"),
    ("2.jpg", "factual", "A cat sits.", "test"),
    ("1.jpg", "sad/glum", "A dog runs away.", "test"),
    ("1.jpg", "sad/glum", "A lost dog.", "test"),
    ("2.jpg", "sad/glum", "A cat sits alone.", "test"),
    ("3.jpg", "sad/glum", "Rain again.", "val"),
    ("1.jpg", "fond", "A dog runs home.", "test"),
    (None, "grim", "All is lost.", "test"),
    (None, "grim", "Doom!", "train"),
    (None, "factual", "A dog.", "train"),
)


@pytest.fixture
def written(tmp_path):
    write(tmp_path, "factual", "a dog runs", "a cat sits")
    write(tmp_path, "sad/glum", "a lost dog", "a cat", "not a test photo")
    write(tmp_path, "fond", "A lost dog!", "this photo has no such reference")
    write(tmp_path, "grim", "doom", "Doom.")
    return tmp_path


def test_styles_are_scored_alone_and_pooled(written, caplog):
    scores = evaluate(written, CAPTIONS, "bleu", "rouge_l", "cider").scores
    assert list(scores) == ["factual", "fond", "grim", "sad/glum", "all"]
    assert scores["grim"]["cider"] == "unavailable: there are no references"
    assert "bleu, rouge_l, cider unavailable for grim: there are no references" in caplog.text
    assert [scores["grim"][key] for key in ("distinct", "copies", "photos")] == [50, 100, 2]
    assert [scores["factual"][key] for key in ("bleu3", "rouge_l")] == pytest.approx([100, 100])
    assert [scores[name]["photos"] for name in ("fond", "sad/glum", "all")] == [1, 2, 2]
    pooled, _ = Cider().compute_score(
        {0: ["a dog runs away", "a lost dog"], 1: ["a cat sits alone"], 2: ["a dog runs home"]},
        {0: ["a lost dog"], 1: ["a cat"], 2: ["a lost dog"]},
    )
    assert scores["all"]["cider"] == pytest.approx(100 * pooled)
    assert scores["all"]["distinct"] == pytest.approx(200 / 3)


def test_the_files_give_the_scores_back_and_hold_no_reference(written):
    for name in ("first", "second"):
        evaluation = evaluate(written, CAPTIONS, "bleu", "cider", "cls", "ppl")
        evaluation.save(written / name)
    for file in FILES:
        assert (written / "first" / file).read_bytes() == (written / "second" / file).read_bytes()
    assert "runs away" not in (written / "first/details.json").read_text()

    loaded = Evaluation.load(written / "first")
    assert loaded.scores["fond"]["ppl"] == "unavailable: the style has no training text"
    for style, measured in loaded.per_caption.items():
        figures = {
            k: v for k, v in evaluation.per_caption[style].scores().items() if type(v) is float
        }
        assert measured.scores() == pytest.approx(figures, rel=1e-6)
        assert measured.photos == evaluation.per_caption[style].photos
    (written / "first/items.npz").write_bytes(b"PK\x03\x04 cut short")
    with pytest.raises(InputError, match=r"items\.npz: damaged"):
        Evaluation.load(written / "first")


def test_the_headline_is_the_first_two_figures_that_there_are(written):
    evaluation = evaluate(written, CAPTIONS, "bleu", "cider", "cls")  # no pooled `cls` here
    evaluation.save_headline(written / "baselines/updown")
    expected = {"cider": round(evaluation.scores["all"]["cider"], 2), "distinct": 66.67}
    found = json.loads((written / "baselines/updown/headline.json").read_text())
    assert found == {"updown": expected}


def test_factual_alone_is_pooled_and_skipped_test_photos_are_flagged(tmp_path, caplog):
    write(tmp_path, "factual", "a dog", "")
    kinds = [("image", "test"), ("image", "train"), ("caption", "test")]
    skipped = [Skipped(kind, "x", None, "empty", split) for kind, split in kinds]
    factual = [caption for caption in CAPTIONS if caption.style == "factual"]
    train_classifiers(factual, tmp_path / "judge")
    judge = lambda: StyleClassifier.load(tmp_path / "judge")  # noqa: E731
    scores = evaluate(tmp_path, factual, "cls", "ppl", skipped=skipped, judge=judge).scores
    assert scores["all"] == scores["factual"]
    assert scores["all"]["cls"] == "unavailable: a judge needs training text in two styles or more"
    assert [scores["all"][key] for key in ("oov", "photos", "skipped_photos")] == [0, 2, 1]
    assert "1 test photos were skipped" in caplog.text


def test_215_traits_and_no_factual_text(tmp_path, monkeypatch):
    """As in PERSONALITY-CAPTIONS: a photo has one trait, and five references if it is for tests."""
    monkeypatch.setattr(statistics, "RESAMPLES", statistics.AT_ONCE)
    traits = {n: f"Trait {n} (Odd, Even)" for n in range(215)}
    rows = [
        (None, trait, f"so w{n} today {k}", "train") for n, trait in traits.items() for k in "ab"
    ]
    tested = {f"{n}{k}.jpg": n for n in traits for k in "xy"}
    rows += [
        (photo, traits[n], f"what a w{n} day {k}", "test")
        for photo, n in tested.items()
        for k in "abcde"
    ]
    captions, photos = manifest(*rows), [Photo(p, p, "", "test", "own") for p in tested]
    requests = requests_for(photos, captions, list(traits.values()), "test")
    assert requests == sorted((photo, traits[n]) for photo, n in tested.items())
    # Each trait's first photo is captioned in it, and the second in the next trait.
    texts = [f"what a w{(tested[p] + ('y' in p)) % 215} day" for p, _ in requests]
    write_results(tmp_path / "captions", requests, texts)
    train_classifiers(captions, tmp_path / "judge")

    (paper,) = read_presets(["paper"])
    metrics = [m for m in paper["evaluate"]["metrics"] if m in COCO_METRICS and m != "meteor"]
    monkeypatch.setattr("stylecap.eval.content.spice_scores", lambda some: [0.25] * len(some))
    judge = lambda: StyleClassifier.load(tmp_path / "judge")  # noqa: E731
    evaluation = evaluate(tmp_path / "captions", captions, *metrics, "cls", "ppl", judge=judge)
    evaluation.save(tmp_path)

    scores = json.loads((tmp_path / "metrics.json").read_text())
    assert len(scores) == 216
    pooled = scores.pop("all")
    assert all(pooled[column] > 0 for column in ("bleu1", "bleu4", "rouge_l", "cider", "spice"))
    assert (pooled["photos"], pooled["cls"], pooled["rouge_l"] < 100) == (430, 50, True)
    assert {row["photos"] for row in scores.values()} == {2}
    assert evaluation.details["all"]["judges"] == {"cls": {"accuracy": 100}}
    confusion = evaluation.details[traits[7]]["judges"]["cls"]["confusion"]
    assert confusion == {traits[7]: 50, traits[8]: 50}
    assert (tmp_path / "metrics.json").stat().st_size < 100_000


def test_a_photo_whose_references_hold_no_word_is_not_scored(tmp_path, caplog):
    write(tmp_path, "fond", "", "")
    rows = [("1.jpg", "..."), ("1.jpg", "a dog"), ("2.jpg", "!")]
    captions = manifest(*((photo, "fond", text, "test") for photo, text in rows))
    evaluation = evaluate(tmp_path, captions, "rouge_l")
    assert [evaluation.scores["all"][key] for key in ("rouge_l", "photos")] == [0, 1]
    assert evaluation.details["all"]["intervals"] == {}
    assert "1 captions are not scored" in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"image_id": "1.jpg", "caption": "x"}], "no caption for 1 of 2 photos, such as 2"),
        ([{"image_id": "1.jpg", "caption": "x"}] * 2, "record 2: a second caption for 1.jpg"),
        ([{"image_id": "1.jpg", "caption": None}], "record 1: expected an `image_id`"),
        ({"1.jpg": "x"}, "expected a list"),
        ([], "expected a list"),
    ],
)
def test_bad_results_are_refused(tmp_path, rows, message):
    write_json(tmp_path / "factual.json", rows)
    with pytest.raises(InputError, match=message):
        evaluate(tmp_path, CAPTIONS)


def test_nothing_to_score_and_a_style_named_all_are_refused(tmp_path):
    with pytest.raises(InputError, match="no captions to score"):
        evaluate(tmp_path, CAPTIONS)
    write(tmp_path, "all", "x")
    with pytest.raises(InputError, match="rename the style"):
        evaluate(tmp_path, manifest((None, "all", "x", "train")))
