import json
import shutil

import pytest
from pycocotools.coco import COCO
from ruamel.yaml import YAML
from typer.testing import CliRunner

from stages import evaluate as stage
from stages import references
from stylecap import __version__
from stylecap.errors import InputError
from stylecap.eval.files import read_predictions
from stylecap.eval.results import FILES
from stylecap.store.manifest import Photo, write_manifest
from stylecap.store.params import load_params
from stylecap.text.classifier import train_classifiers
from stylecap.text.ngrams import train_language_models
from stylecap.ui.cli.main import app
from stylecap.ui.cli.overlay import ParamsFile
from tests.eval.stand_ins import manifest, write
from tests.toy import ROOT

CAPTIONS = manifest(
    ("1.jpg", "sad/glum", "A dog runs away.", "test"),
    ("1.jpg", "sad/glum", "A lost dog.", "test"),
    ("2.jpg", "sad/glum", "A cat sits alone.", "test"),
    ("3.jpg", "sad/glum", "Rain again.", "val"),
    ("4.jpg", "sad/glum", "A lost cat, alone.", "train"),
    ("4.jpg", "factual", "A cat.", "train"),
)


def stylecap(line):
    return CliRunner().invoke(app, line, catch_exceptions=False).stdout


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    params = ParamsFile(ROOT / "params.yaml")
    params.overlay({"evaluate": {"metrics": ["cls", "ppl"]}, "generate": {"split": "test"}})
    (tmp_path / "params.yaml").write_text(params.text())
    splits = {caption.image: caption.split for caption in CAPTIONS}
    photos = [Photo(name, f"images/{name}", "", split, "own") for name, split in splits.items()]
    write_manifest(tmp_path / "data/prepared", photos, CAPTIONS, [])
    train_language_models(CAPTIONS, tmp_path / "data/lm")
    train_classifiers(CAPTIONS, tmp_path / "models/classifiers")
    for folder in ("data/descriptions", "models/judge"):
        (tmp_path / folder).mkdir()
    write(tmp_path / "theirs", "sad/glum", "a lost dog", "a cat", "rain")
    return tmp_path


def test_another_systems_captions_are_scored_as_the_stage_scores_ours(workspace, caplog):
    ours, theirs = workspace / "reports/saco", workspace / "theirs"
    shutil.copytree(theirs, ours / "captions")
    stage.main(load_params(), "saco")
    write(theirs, "Sad", "a dog")
    assert "sad/glum" in stylecap("evaluate theirs")
    assert caplog.messages == [
        "theirs/Sad.json was not scored: the data have no style of that name"
    ]
    printed = json.loads(stylecap("evaluate theirs --json"))
    assert printed == json.loads((ours / "metrics.json").read_text())
    for file in FILES:
        assert (theirs / file).read_bytes() == (ours / file).read_bytes()

    stylecap("evaluate theirs --out copy")
    rows = json.loads(stylecap("compare copy reports/saco --by-photo --json"))
    assert [row["first_caption"] for row in rows] == ["a lost dog", "a cat"]
    assert json.loads(stylecap("evaluate theirs --split val --json"))["all"]["photos"] == 1


def test_nothing_of_the_users_is_overwritten_and_what_is_missing_is_named(workspace):
    (workspace / "theirs/metrics.json").write_text("mine")
    with pytest.raises(InputError, match=r"metrics\.json: it would be overwritten.*--out"):
        stylecap("evaluate theirs")
    assert (workspace / "theirs/metrics.json").read_text() == "mine"
    (workspace / "other/captions").mkdir(parents=True)
    with pytest.raises(InputError, match="captions: it would be overwritten"):
        stylecap("evaluate theirs --out other")
    with pytest.raises(InputError, match="not a folder"):
        stylecap("evaluate params.yaml")
    shutil.rmtree(workspace / "data/lm")
    with pytest.raises(InputError, match="data/lm: scoring needs it: run `dvc repro"):
        stylecap("evaluate theirs --out new")


def test_score_and_pycocotools_read_the_pipelines_references(workspace):
    references.main(load_params())
    folder = workspace / "data/references"
    files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.json"))
    assert files == ["test/sad%2Fglum.json", "val/sad%2Fglum.json"]
    coco = COCO(folder / files[0])
    assert [row["caption"] for row in coco.imgToAnns["1.jpg"]] == [c.text for c in CAPTIONS[:2]]

    rows = [{"image_id": "images/1.jpg", "caption": "a lost dog"}]
    rows += [{"image_id": "2.jpg", "caption": "nothing"}]
    (workspace / "results.json").write_text(json.dumps(rows))
    line = f"score results.json data/references/{files[0]} --metrics rouge_l --json"
    assert json.loads(stylecap(line)) == {"rouge_l": 50}


def test_released_references_are_read(tmp_path):
    write(tmp_path, "results", "a lost dog")
    stored = ROOT / "tests/released/references-1/test/sad.json"
    (item,) = read_predictions(tmp_path / "results.json", stored)
    assert item == ("1.jpg", "a lost dog", ("A dog runs away.", "A lost dog."))


def test_the_version_is_printed_and_cited():
    assert stylecap("--version") == f"stylecap {__version__}\n"
    assert YAML(typ="safe").load(ROOT / "CITATION.cff")["version"] == __version__
