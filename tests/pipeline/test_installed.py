"""The package as pip installs it: from a wheel, and from a git URL."""

import csv
import json
import zipfile

import pytest

from tests.pipeline.installing import HOSTILE_NAME, HOSTILE_STYLE, install
from tests.workspace import Workspace

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("own")]


def test_the_wheel_holds_one_top_level_package(wheel):
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"stylecap"}


def test_the_wheel_and_a_git_url_make_the_same_workspace_as_the_checkout(own, tmp_path):
    checkout = Workspace(tmp_path / "checkout")
    from_git = Workspace(
        tmp_path / "new", install(f"git+file://{checkout.folder}", tmp_path / "env")
    )
    where = "python -P -c 'import stylecap; print(stylecap.__file__)'"
    assert from_git.run(where).startswith(str(tmp_path / "env"))
    assert own.run(where).startswith(str(own.folder.parent / "environment"))
    assert len({each.run("git ls-tree -r HEAD") for each in (checkout, from_git, own)}) == 1


def test_an_exported_model_captions_a_folder_elsewhere_as_the_pipeline_did(own, tmp_path):
    own.run(f"stylecap export {tmp_path}/model --model models/saco")
    bare = f"HF_HUB_CACHE={tmp_path}/none STYLECAP_CACHE={tmp_path}/none"
    photos = own.folder.parent / "my photos"
    output = own.run(
        f"cd {tmp_path} && {bare} stylecap caption '{photos}' --model model --csv 2>log"
    )
    rows = list(csv.DictReader(output.splitlines()))
    assert len(rows) == 24 * 4
    assert {row["style"] for row in rows} == {
        "factual",
        "humorous",
        "romantic",
        f"'{HOSTILE_STYLE}",
    }
    written = {row["path"][-8:]: row["caption"] for row in rows if row["style"] == "romantic"}
    for row in own.json("reports/saco/captions/romantic.json"):
        assert written[row["image_id"][-8:]] == row["caption"]


def test_inspect_shows_a_photo_and_spells_its_escape_out(own):
    first, *_ = own.json("reports/saco/captions/romantic.json")
    assert first["image_id"].startswith(HOSTILE_NAME)
    view = own.inspect(f"photo '{first['image_id']}'")
    assert {"model": "saco", "style": "romantic", "text": first["caption"]} in view["captions"]
    assert view["features"]["shape"] == [49, 2048]
    text = own.run(f"stylecap inspect photo '{first['image_id']}'")
    assert "\\x1b[2J" in text
    assert "\x1b" not in text + own.run("stylecap inspect photo 0001", fails=True)
    assert json.dumps(view["references"][0]["text"])[1:20] in text
