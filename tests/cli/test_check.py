import json
import re
from pathlib import Path

import pytest

from stylecap.cli.check import check
from stylecap.cli.params import PARAMS
from tests.datasets.folders import album

COMMITTED = Path(__file__).parents[2] / "params.yaml"


@pytest.fixture
def root(tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    album(tmp_path / "data", 10)
    (tmp_path / "data/images/p003.png").write_bytes(b"")
    return tmp_path / "data"


def report(path, capsys):
    check(path, as_json=True)
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("inside", ["", "captions.csv"])
def test_json(root, capsys, inside):
    found = report(root / inside, capsys)
    assert (found["images"], found["captions"]) == (9, 18)
    assert found["styles"] == {"factual": 9, "romantic": 9}
    assert [(item["file"], item["reason"]) for item in found["skipped"]] == [
        ("images/p003.png", "the file is empty")
    ]
    assert found["disk_bytes"]["cache"] == 9 * 49 * 2048 * 2


def test_text_says_what_was_understood_and_skipped(root, capsys):
    check(root)
    out = capsys.readouterr().out
    assert "`image` is the photo" in out
    assert "romantic: 9 of 10" in out
    assert "images/p003.png: the file is empty (named in captions.csv, line 8)" in out
    assert "`prepare` would stop\n  1 of 10 photos cannot be used" in out


def test_the_workspaces_params_count(root, capsys):
    text = re.sub(r"crops: \d+", "crops: 2", COMMITTED.read_text())
    PARAMS.write_text(re.sub(r"max_skipped: [\d.]+", "max_skipped: 0.5", text))
    found = report(root, capsys)
    assert found["obstacles"] == []
    assert found["disk_bytes"]["cache"] == (9 + 2 * found["splits"]["train"]) * 49 * 2048 * 2
