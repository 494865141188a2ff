"""The published rows: whole, consistent with each other, and what the docs say."""

import json
import shutil

import pytest
from pycocoevalcap.cider.cider import Cider

from benchmarks.results_page import PAGES, STYLES, TITLES, fill
from stylecap.eval.coco import find_java, ptb_tokenize
from stylecap.eval.results import Evaluation
from stylecap.store.params import load_params
from stylecap.ui.cli.overlay import ParamsFile, leaves, read_presets
from tests.toy import ROOT

RESULTS = ROOT / "benchmarks/results"
ROWS = sorted(path.name for path in RESULTS.glob("flickrstyle-*"))
ABLATIONS = {
    "saco-no-contrast": ("saco", {"saco.alpha": 0, "saco.beta": 0}),
    "saco-no-finetune": ("saco", {"saco_finetune.epochs": 0}),
    "updown": ("saco", {"methods.baselines": ["updown"], "baseline_finetune.epochs": 0}),
    "memcap": ("saco", {}),
    "memcap-no-memory": ("memcap", {"memcap.memory.enabled": False}),
    "memcap-no-self-critical": ("memcap", {"memcap_finetune.epochs": 0}),
}


def settings(row):
    """As the row's own commit read them, so a setting that came later may be lacking."""
    return dict(leaves(ParamsFile(RESULTS / f"flickrstyle-{row}-cpu/params.yaml").values()))


def ran_with(row):
    """A preset's `parse.model: null` is the model that these rows name."""
    params = load_params(row / "params.yaml")
    assert params.parser().model == "en_core_web_sm"
    scale = params.saco_train.contrast_weight  # which the presets have in alpha and beta
    weights = {f"saco.{n}": round(scale * getattr(params.saco, n), 9) for n in ("alpha", "beta")}
    weights["saco_train.contrast_weight"] = 1
    return dict(leaves(params.model_dump())) | {"parse.model": None} | weights


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_says_what_the_files_do(page):
    text = page.read_text()
    assert "<!-- table:" in text
    assert fill(text, RESULTS) == text, "run `python -m benchmarks.results_page`"


def test_a_changed_file_changes_the_page(tmp_path):
    shutil.copytree(RESULTS, tmp_path / "results")
    path = tmp_path / "results/flickrstyle-saco-cpu/metrics.json"
    scores = json.loads(path.read_text())
    scores["romantic"]["cider"] += 0.2
    path.write_text(json.dumps(scores))
    text = (ROOT / "docs/results.md").read_text()
    assert fill(text, tmp_path / "results") != text


def test_every_row_is_on_the_page_and_faces_the_same_test():
    assert sorted(TITLES) == ROWS
    first = Evaluation.load(RESULTS / "flickrstyle-saco-cpu")
    for row in ROWS:
        run = Evaluation.load(RESULTS / row)
        assert run.split == "test"
        own_bert = {} if row.endswith("-cpu") else {"cls_bert": None}  # as the page says
        for style in STYLES:
            ours, shared = run.details[style], first.details[style]
            assert ours["test_set"] == shared["test_set"]
            human = {name: ours["human"][name] for name in shared["human"]}
            assert human | own_bert == shared["human"] | own_bert


@pytest.mark.parametrize("row", ROWS)
def test_a_rows_scores_are_the_sums_of_its_captions_statistics(row):
    run = Evaluation.load(RESULTS / row)
    for style, tally in run.per_caption.items():
        scores = tally.scores()
        assert scores == pytest.approx({name: run.scores[style][name] for name in scores}, abs=1e-3)


@pytest.mark.parametrize("row", ABLATIONS)
def test_a_row_differs_from_its_full_model_in_its_switch_alone(row):
    full, switches = ABLATIONS[row]
    own, expected = settings(row), settings(full)
    assert {key: value for key, value in own.items() if value != expected[key]} == switches


@pytest.mark.parametrize("row", ROWS)
def test_a_rows_params_are_still_accepted(row):
    assert load_params(RESULTS / row / "params.yaml").data.sources == ["flickrstyle"]


@pytest.mark.parametrize(
    ("row", "size"),
    [
        ("saco-cpu", "cpu"),
        ("saco-best", "best"),
        ("saco-cider", "cider"),
        ("memcap-cider", "cider"),
        ("memcap-best", "best"),
    ],
)
def test_a_preset_is_what_its_rows_ran(row, size):
    (preset,) = read_presets([size])
    ran = ran_with(RESULTS / f"flickrstyle-{row}")
    differing = {key for key, value in leaves(preset) if value != ran.get(key, "absent")}
    of_memcap = "describe.", "decompose.", "memcap", "generate.memcap."
    other = of_memcap if row.startswith("saco") else ("saco", "generate.saco.")
    differing = {key for key in differing if not key.startswith(other)}
    differing = {key for key in differing if not key.startswith("evaluate.")}
    assert differing <= {"features.batch_size"}  # which changes no caption


@pytest.mark.slow
@pytest.mark.parametrize(
    ("style", "file"),
    [("humorous", "humor/funny_train.txt"), ("romantic", "romantic/romantic_train.txt")],
)
def test_the_published_captions_get_their_cider_from_pycocoevalcap(real_data, style, file):
    path, java = real_data / "flickrstyle/FlickrStyle_v0.9" / file, find_java()
    lines = path.read_text(encoding="utf-8", errors="replace").split("\n")[6000:7000]
    photos = (real_data / "flickr8k/Flickr_8k.devImages.txt").read_text().split()

    def by_photo(names, texts):
        return {name: [text] for name, text in zip(names, ptb_tokenize(java, texts), strict=True)}

    references = by_photo(photos, lines)
    for row in ROWS:
        written = json.loads((RESULTS / row / f"{style}.json").read_text())
        captions = by_photo([r["image_id"] for r in written], [r["caption"] for r in written])
        cider, _ = Cider().compute_score(references, {name: captions[name] for name in references})
        published = Evaluation.load(RESULTS / row).scores[style]["cider"]
        assert 100 * cider == pytest.approx(published, abs=0.01)


def test_the_chinese_rows_score_is_its_captions_and_its_params_are_accepted():
    row = RESULTS / "flickr8k-cn-cpu"
    headline, run = json.loads((row / "metrics.json").read_text()), Evaluation.load(row)
    assert headline["cider"] == pytest.approx(
        run.per_caption["factual"].scores()["cider"], abs=1e-3
    )
    assert load_params(row / "params.yaml").data.language == "zh"


def test_the_senticap_row_ran_the_preset():
    ran = ran_with(RESULTS / "senticap-voice")
    differing = {key for key, value in leaves(*read_presets(["voice-lstm"])) if value != ran[key]}
    assert differing <= {"evaluate.metrics"}


@pytest.mark.parametrize(
    "path", sorted(RESULTS.glob("*/reading.json")), ids=lambda p: p.parent.name
)
def test_a_readings_sums_are_those_of_its_labels(path):
    ours, labels = (
        json.loads(path.read_text())["ours"],
        json.loads(path.with_stem("labels").read_text()),
    )
    own = [label for label in labels if label.get("system", "ours") == "ours"]
    good = sum(label["sense"] and label["true"] and label["in_style"] for label in own)
    assert (ours["captions"], ours["good"]) == (len(own), round(100 * good / len(own)))
