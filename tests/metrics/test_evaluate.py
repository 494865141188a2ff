import pytest
from pycocoevalcap.cider.cider import Cider

from stylecap.errors import InputError
from stylecap.metrics.evaluate import evaluate_captions
from stylecap.metrics.settings import EvaluateSettings
from stylecap.store.files import write_json
from stylecap.store.manifest import Caption, Skipped, style_stem

NO_METRICS = EvaluateSettings(metrics=[])
CAPTIONS = [
    Caption(str(i), photo, style, text, split, "own")
    for i, (photo, style, text, split) in enumerate(
        [
            ("1.jpg", "factual", "A dog runs.", "test"),
            ("2.jpg", "factual", "A cat sits.", "test"),
            ("1.jpg", "sad/glum", "A dog runs away.", "test"),
            ("1.jpg", "sad/glum", "A lost dog.", "test"),
            ("2.jpg", "sad/glum", "A cat sits alone.", "test"),
            ("3.jpg", "sad/glum", "Rain again.", "val"),
            ("1.jpg", "fond", "A dog runs home.", "test"),
            (None, "grim", "All is lost.", "test"),
        ]
    )
]


def write(folder, style, *captions):
    rows = [{"image_id": f"{i}.jpg", "caption": c} for i, c in enumerate(captions, start=1)]
    write_json(folder / f"{style_stem(style)}.json", rows)


def test_styles_are_scored_alone_and_pooled(tmp_path):
    write(tmp_path, "factual", "a dog runs", "a cat sits")
    write(tmp_path, "sad/glum", "a lost dog", "a cat", "not a test photo")
    write(tmp_path, "fond", "A lost dog!", "this photo has no such reference")
    write(tmp_path, "grim", "doom", "Doom.")
    settings = EvaluateSettings(metrics=["bleu", "rouge_l", "cider"])
    scores = evaluate_captions(tmp_path, CAPTIONS, [], settings)

    assert list(scores) == ["factual", "fond", "grim", "sad/glum", "all"]
    assert scores["grim"] == {"distinct": 50, "photos": 2}
    assert [scores["factual"][key] for key in ("bleu3", "rouge_l")] == pytest.approx([100, 100])
    assert [scores[name]["photos"] for name in ("fond", "sad/glum", "all")] == [1, 2, 2]
    pooled, _ = Cider().compute_score(
        {0: ["a dog runs away", "a lost dog"], 1: ["a cat sits alone"], 2: ["a dog runs home"]},
        {0: ["a lost dog"], 1: ["a cat"], 2: ["a lost dog"]},
    )
    assert scores["all"]["cider"] == pytest.approx(100 * pooled)
    assert scores["all"]["distinct"] == pytest.approx(200 / 3)


def test_factual_alone_is_pooled_and_skipped_test_photos_are_flagged(tmp_path, caplog):
    write(tmp_path, "factual", "a dog", "")
    kinds = [("image", "test"), ("image", "train"), ("caption", "test")]
    skipped = [Skipped(kind, "x", None, "empty", split) for kind, split in kinds]
    expected = {"distinct": 100, "photos": 2, "skipped_photos": 1}
    scores = evaluate_captions(tmp_path, CAPTIONS, skipped, NO_METRICS)
    assert scores == {"factual": expected, "all": expected}
    assert "1 test photos were skipped" in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"image_id": "1.jpg", "caption": "x"}], "no caption for 1 of 2 photos, such as 2"),
        ([{"image_id": "1.jpg", "caption": "x"}] * 2, "record 2: a second caption for 1.jpg"),
        ([{"image_id": "1.jpg", "caption": None}], "record 1: expected an `image_id`"),
        ({"1.jpg": "x"}, "expected a list"),
    ],
)
def test_bad_results_are_refused(tmp_path, rows, message):
    write_json(tmp_path / "factual.json", rows)
    with pytest.raises(InputError, match=message):
        evaluate_captions(tmp_path, CAPTIONS, [], NO_METRICS)


def test_nothing_to_score_and_a_style_named_all_are_refused(tmp_path):
    with pytest.raises(InputError, match="no captions to score"):
        evaluate_captions(tmp_path, CAPTIONS, [], NO_METRICS)
    write(tmp_path, "all", "x")
    with pytest.raises(InputError, match="rename the style"):
        evaluate_captions(
            tmp_path, [Caption("0", None, "all", "x", "train", "own")], [], NO_METRICS
        )
