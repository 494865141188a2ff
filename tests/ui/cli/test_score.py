import json
import re
import subprocess
import sys

import jieba
import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from typer.testing import CliRunner

from stylecap.errors import StylecapError
from stylecap.eval import coco as spice
from stylecap.eval.files import read_predictions
from stylecap.store.files import write_json
from stylecap.ui.cli.main import app


def rows(*pairs):
    return [{"image_id": photo, "caption": text} for photo, text in pairs]


REFERENCES = {
    "images": [{"id": n, "file_name": f"{n}.jpg"} for n in (1, 2, 3)],
    "annotations": rows((1, "A dog runs."), (1, "A pup."), (2, "Two cats sit."), (3, "...")),
}


def score(folder, results, *options, references=REFERENCES):
    files = [folder / "my results.json", folder / "references.json"]
    write_json(files[0], results)
    write_json(files[1], references)
    arguments = ["score", *map(str, files), *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.mark.slow
def test_coco_captions_example_gets_its_published_scores(real_data):
    folder = real_data / "coco_caption_example"
    files = [folder / "captions_val2014_fakecap_results.json", folder / "references.derived.json"]
    command = [sys.executable, "-c", "from stylecap.cli.main import main; main()", "score"]
    scores = json.loads(subprocess.check_output([*command, *files, "--json"]))
    assert list(scores) == [
        "bleu1",
        "bleu2",
        "bleu3",
        "bleu4",
        "meteor",
        "rouge_l",
        "cider",
        "spice",
    ]
    assert scores.pop("meteor") == pytest.approx(19.5, abs=0.05)
    assert scores.pop("spice") in (None, pytest.approx(13.3, abs=0.05))
    expected = [57.9400, 40.4391, 27.8536, 19.0829, 39.6253, 59.9791]  # by pycocoevalcap 1.2
    assert list(scores.values()) == pytest.approx(expected, abs=1e-4)


def test_a_metric_that_cannot_run_is_null_and_says_why(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(spice, "has_corenlp", lambda: False)
    results = rows(("2.jpg", "two\u2028cats sit"), ("1", "a pup"))
    found = json.loads(score(tmp_path, results, "--json", "--metrics", "spice, ROUGE_L"))
    assert found == {"rouge_l": pytest.approx(100), "spice": None}
    assert "CoreNLP: see `stylecap doctor`" in caplog.text
    assert "no caption for 1 of the 3 photos" in caplog.text


def test_text_and_references_as_a_plain_list(tmp_path):
    text = score(tmp_path, rows((1, "a")), "--metrics", "cider,rouge_l", references=rows((1, "A!")))
    assert text.splitlines() == [
        "rouge_l  100.00",
        "cider    unavailable: with one photo, every n-gram's weight is 0",
    ]


@pytest.mark.parametrize(
    ("results", "references", "message"),
    [
        (rows((1, "a"), (7, "b")), REFERENCES, "record 2: .* has no reference for the photo 7"),
        (rows((1, "a"), ("1", "b")), REFERENCES, "record 2: a second caption for 1"),
        (rows((1, "a"), ("1.jpg", "b")), REFERENCES, "record 2: a second caption for 1.jpg"),
        (rows((3, "a")), REFERENCES, "none of these photos' references holds a word"),
        (REFERENCES, rows((1, "a")), "results.json: expected a list"),
        (rows((1, "a")), {"images": []}, "references.json: expected `annotations`"),
        (rows((1, "a")), rows((1, "a"), (1, 5)), "references.json, record 2: expected"),
    ],
)
def test_files_that_do_not_match_are_refused(tmp_path, results, references, message):
    with pytest.raises(StylecapError, match=message):
        score(tmp_path, results, references=references)


def test_an_unknown_metric_is_refused(tmp_path):
    with pytest.raises(StylecapError, match="`blue` is not among bleu, meteor"):
        score(tmp_path, rows((1, "a")), "--metrics", "blue")


def test_chinese_is_scored_on_jiebas_words_and_english_metrics_say_so(tmp_path):
    written = ["一只小狗在草地上奔跑", "两个男人在打篮球", "孩子在水里玩"]
    known = ["一只狗在草地上奔跑。", "两个男人在球场上打篮球。", "一个孩子在水里游泳。"]
    results, references = (rows(*enumerate(texts)) for texts in (written, known))
    scores = json.loads(score(tmp_path, results, "--json", references=references))
    theirs, ours = (
        {n: [" ".join(jieba.cut(text.rstrip("。")))] for n, text in enumerate(texts)}
        for texts in (known, written)
    )
    assert scores["cider"] == pytest.approx(100 * Cider().compute_score(theirs, ours)[0])
    assert scores["bleu2"] == pytest.approx(100 * Bleu().compute_score(theirs, ours)[0][1])
    assert scores["meteor"] is scores["spice"] is None
    assert "only for English" in score(tmp_path, results, references=references)


KNOWN = {7: ["A dog runs on sand.", "A wet dog runs."], 8: ["Two cats sit on a mat."]}
WRITTEN = {7: "a dog runs on grass", 8: "two cats sit"}
KARPATHY = [
    {"cocoid": n, "imgid": 15 - n, "filename": f"{n}.jpg", "sentences": [{"raw": t} for t in texts]}
    for n, texts in KNOWN.items()
]
FLAGGED = [{"image_id": 7, "caption": WRITTEN[7], "is_rejected": True}, *rows((8, "[DISCONNECT]"))]
LISTED = rows(*((n, text) for n, texts in KNOWN.items() for text in texts))


@pytest.mark.parametrize(
    ("results", "references"),
    [
        ({n: [text] for n, text in WRITTEN.items()}, KNOWN),
        (WRITTEN, {n: [{"caption": text} for text in texts] for n, texts in KNOWN.items()}),
        (rows(*WRITTEN.items()), {"images": KARPATHY}),
        ({f"{n}.jpg": text for n, text in WRITTEN.items()}, {"images": KARPATHY}),
        (WRITTEN, {"annotations": FLAGGED + LISTED}),
    ],
)
def test_every_form_gives_the_same_items(tmp_path, results, references, caplog):
    write_json(tmp_path / "a.json", results)
    write_json(tmp_path / "b.json", references)
    items = read_predictions(tmp_path / "a.json", tmp_path / "b.json")
    assert [item[1:] for item in items] == [(WRITTEN[n], tuple(KNOWN[n])) for n in KNOWN]
    skipped = re.findall(r"record (\d) is skipped", caplog.text)
    assert skipped == ["1", "2"] * ("annotations" in references)


@pytest.mark.parametrize("form", ["<start> {} <end>", "startseq {} endseq", "{} </s>", "{}"])
def test_start_and_end_tokens_are_warned_of(tmp_path, form, caplog):
    write_json(tmp_path / "a.json", {n: form.format(text) for n, text in WRITTEN.items()})
    write_json(tmp_path / "b.json", KNOWN)
    read_predictions(tmp_path / "a.json", tmp_path / "b.json")
    assert ("a.json: 2 captions hold start or end tokens" in caplog.text) == (form != "{}")


def test_hindi_is_scored_on_whole_words_and_english_tools_say_so(tmp_path):
    options = "--json", "--metrics", "bleu,meteor,tuple_f"
    found = json.loads(score(tmp_path, {1: "दो बच्ची"}, *options, references={1: ["दो बच्चे"]}))
    assert (found["bleu1"], found["meteor"], found["tuple_f"]) == (pytest.approx(50), None, None)
