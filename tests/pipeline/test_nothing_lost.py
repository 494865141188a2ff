"""A user's own photos, from empty caches, offline, and killed on the way."""

import os
import signal

import pytest
from ruamel.yaml import YAML

from tests.workspace import stages_run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("own")]


def test_after_fetching_models_everything_runs_offline(own):
    for model in ("saco", "memcap", "baselines/showtell"):
        scores = own.json(f"reports/{model}/metrics.json")["all"]
        assert min(scores["cider"], scores["cls_bert"]) >= 0


def test_editing_a_caption_recomputes_no_feature(own):
    table = own.folder.parent / "my photos/captions.csv"
    table.write_text(table.read_text().replace(" the ", " that ", 1))
    assert stages_run(own.run("dvc repro features objects")) == ["prepare"]


def test_training_that_is_killed_three_ways_ends_with_the_same_bytes(own):
    own.set(saco_train={"epochs": 8})
    own.run("dvc repro --no-run-cache saco_train")
    expected = YAML(typ="safe").load(own.folder / "dvc.lock")["stages"]["saco_train@saco"]["outs"]

    checkpoints = own.folder.parent / "cache/checkpoints"

    def saved():
        return [path.stat().st_mtime_ns for path in checkpoints.glob("*.npz")]

    ways = [("repro", signal.SIGKILL), ("exp run", signal.SIGTERM), ("repro", signal.SIGINT)]
    for verb, how in ways:
        before = saved()
        own.kill_when(
            f"dvc {verb} -f -s saco_train",
            lambda old=before: saved() != old,
            lambda process, how=how: os.killpg(process.pid, how),
        )
    assert "resuming after step" in own.run("dvc repro -f -s saco_train")
    lock = YAML(typ="safe").load(own.folder / "dvc.lock")
    assert lock["stages"]["saco_train@saco"]["outs"] == expected
    assert saved() == []


def test_with_saco_off_no_objects_are_detected(own):
    own.set(methods={"saco": []})
    own.run("dvc repro objects")
    assert [path.name for path in (own.folder / "data/objects").iterdir()] == ["skipped.txt"]
