import json
import re
from pathlib import Path

import pytest

from stylecap.paths import PARAMS
from stylecap.ui.cli.check import check
from tests.data.folders import album, write

COMMITTED = Path(__file__).parents[3] / "params.yaml"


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


def test_every_file_that_gives_nothing_is_counted_by_its_suffix(root, capsys):
    assert report(root, capsys)["passed_over"] == {}
    for name in ("images/a.CR2", "images/b.cr2", "styles/mine.docx", ".git/HEAD", "spare.png"):
        write(root / name, "x")
    (root / "gone.jpg").symlink_to("nowhere")
    counts = {".cr2": 2, ".docx": 1, "hidden": 1, ".png": 1, ".jpg": 1}
    assert report(root, capsys)["passed_over"] == counts
    check(root)
    assert "6 files: 2 .cr2 (images/a.CR2, ...)" in capsys.readouterr().out


def test_examples_are_shown_as_they_are_learnt(root, capsys):
    write(root / "styles/shop.txt", f"Buy it NOW! 😍\n{'z ' * 100}")
    check(root)
    out = capsys.readouterr().out
    assert '"Buy it NOW! 😍" (no photo), learnt as "buy it now"' in out
    assert "these marks: ! 😍\n" in out
    assert "cuts 1 of the captions to 95 words" in out


@pytest.mark.parametrize(
    ("lines", "language"),
    [
        (["নদীতে একটি নৌকা ভাসছে"], "the Bengali script"),
        (["公園で少年が自転車に乗る", "東京駅前の広場を歩く人"], "Japanese"),
        (
            [
                "Un chien brun court le long de la plage avec son maître.",
                "Deux enfants construisent une tour dans le jardin.",
                "Une femme traverse la rue sur un vélo rouge pendant la pluie.",
            ],
            "another language than English (perhaps `fr`)",
        ),
    ],
)
def test_a_language_that_some_stages_cannot_serve_comes_first(root, capsys, lines, language):
    assert "METEOR" not in str(report(root, capsys)["notes"])
    write(root / "captions.csv", "\n".join(["image,caption", *(f"p000.png,{t}" for t in lines)]))
    found = report(root, capsys)
    assert found["language"] == "en"
    assert re.search(rf"in {re.escape(language)}\..*parsing.*METEOR", found["notes"][0])
