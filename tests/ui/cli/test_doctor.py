import json
import shutil

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from stylecap.eval import coco
from stylecap.ui.cli.main import app
from stylecap.ui.cli.overlay import ParamsFile
from tests.data.folders import write
from tests.eval.stand_ins import fake_java
from tests.toy import ROOT


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """With Java 17, and no CoreNLP or pretrained model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(coco, "SPICE_JAR", tmp_path / "spice.jar")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    fake_java(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


def doctor(folder=None, **sections):
    if folder:
        params = ParamsFile(shutil.copy(ROOT / "params.yaml", folder / "params.yaml"))
        params.overlay(sections)
        (folder / "params.yaml").write_text(params.text())
    result = CliRunner().invoke(app, "doctor --json", catch_exceptions=False)
    found = {row["name"]: row for row in json.loads(result.stdout)}
    unmet = [name for name, row in found.items() if row["needed"] and row["status"] == "missing"]
    assert result.exit_code == bool(unmet)
    return found, unmet


def test_outside_a_workspace_it_still_says_how_to_get_spice():
    result = CliRunner().invoke(app, "doctor", catch_exceptions=False)
    assert result.exit_code == 0
    assert "JAVA_HOME" in result.stdout
    assert "python -m pycocoevalcap.spice.get_stanford_models" in result.stdout


def test_spice_is_a_need_only_when_listed_and_until_it_is_met(tmp_path, monkeypatch):
    assert doctor(tmp_path)[1] == []
    listed = {"metrics": ["spice"]}
    assert doctor(tmp_path, evaluate=listed)[1] == ["SPICE: Java 8", "SPICE: CoreNLP"]
    fake_java(tmp_path / "8/bin", version="1.8.0")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "8"))
    (tmp_path / "lib").mkdir()
    for name in ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar"):
        (tmp_path / "lib" / name).touch()
    assert doctor(tmp_path, evaluate=listed)[1] == []


def test_a_model_is_to_be_downloaded_until_the_cache_has_it(tmp_path):
    judge = {"model": "some/bert"}
    found = doctor(tmp_path, judge=judge)[0]["judge.model"]
    assert (found["status"], found["remedy"]) == ("download", "stylecap fetch models")
    write(tmp_path / "hub/models--some--bert/refs/main", "abc")
    write(tmp_path / "hub/models--some--bert/snapshots/abc/model.safetensors", "")
    assert doctor(tmp_path, judge=judge)[0]["judge.model"]["status"] == "ok"


def test_siglips_weights_alone_do_not_serve_its_text_tower(tmp_path):
    def status():
        evaluate = {"relevance_model": "some/siglip", "metrics": ["relevance"]}
        return doctor(tmp_path, evaluate=evaluate)[0]["evaluate.relevance_model"]["status"]

    cached = tmp_path / "hub/models--some--siglip"
    write(cached / "refs/main", "abc")
    write(cached / "snapshots/abc/model.safetensors", "")
    assert status() == "download"
    write(cached / "snapshots/abc/tokenizer_config.json", "")
    assert status() == "ok"


def test_absent_data_and_faulty_params_are_unmet_needs(tmp_path):
    assert doctor(tmp_path, data={"sources": ["own"], "root": "gone"})[1] == ["data.root"]
    found, unmet = doctor(tmp_path, saco={"tau": 0})
    assert unmet == ["params.yaml"]
    assert "`saco.tau` is 0" in found["params.yaml"]["detail"]
