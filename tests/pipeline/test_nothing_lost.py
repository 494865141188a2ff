"""A user's own photos, from empty caches, offline, and killed on the way."""

import os
import signal
import socket
import time

import pytest
from ruamel.yaml import YAML

from stylecap.datasets.demo.draw import draw_demo
from stylecap.datasets.demo.settings import DemoSettings
from tests.workspace import Workspace, stages_run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def closed_port():
    """A proxy on this machine that refuses every connection, which is what being offline is."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(scope="module")
def own(tmp_path_factory, closed_port):
    folder = tmp_path_factory.mktemp("own")
    caches = {"STYLECAP_CACHE": str(folder / "cache"), "HF_HUB_CACHE": str(folder / "hub")}
    own = Workspace(folder / "clone", **caches)
    draw_demo(DemoSettings(photos=24, seed=0), folder / "my photos")
    own.run(f"stylecap use tiny --data '{folder}/my photos/captions.csv'")
    phases = ("saco_train", "updown", "memcap_pretrain", "memcap_train", "baseline_train")
    own.set(methods={"baselines": ["showtell"]}, evaluate={"metrics": ["cider", "cls_bert"]})
    own.set(**{phase: {"epochs": 2} for phase in phases})

    online = own.environment
    proxies = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), closed_port)
    offline = online | proxies | {k.upper(): v for k, v in proxies.items()}
    own.environment = offline = offline | {"no_proxy": "", "NO_PROXY": ""}
    refused = own.run("dvc repro features", fails=True)
    assert "features.backbone: cannot load `resnet50.a1_in1k`" in refused
    own.environment = online
    own.run("stylecap fetch models")
    own.environment = offline
    own.run("dvc repro")
    return own


def kill_when(workspace, command, ready, how):
    process = workspace.start(command)
    while not ready():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.02)
    os.killpg(process.pid, how)
    process.communicate()
    assert process.returncode


def test_after_fetching_models_everything_runs_offline(own):
    for model in ("saco", "memcap", "baselines/showtell"):
        scores = own.json(f"reports/{model}/metrics.json")["all"]
        assert min(scores["cider"], scores["cls_bert"]) >= 0


def test_editing_a_caption_recomputes_no_feature(own):
    table = own.folder.parent / "my photos/captions.csv"
    table.write_text(table.read_text().replace(" the ", " that ", 1))
    assert stages_run(own.run("dvc repro features objects")) == ["prepare"]


def test_training_that_is_killed_three_ways_ends_with_the_same_bytes(own):
    run = own.folder / "pipeline/stylecap/training/run.py"
    run.write_text(run.read_text().replace("seconds: float = 60", "seconds: float = 0.2"))
    own.set(saco_train={"epochs": 25})
    own.run("dvc repro --no-run-cache saco_train")
    expected = YAML(typ="safe").load(own.folder / "dvc.lock")["stages"]["saco_train@saco"]["outs"]

    checkpoints = own.folder.parent / "cache/checkpoints"

    def saved():
        return [path.stat().st_mtime_ns for path in checkpoints.glob("*.npz")]

    ways = [("repro", signal.SIGKILL), ("exp run", signal.SIGTERM), ("repro", signal.SIGINT)]
    for verb, how in ways:
        before = saved()
        kill_when(own, f"dvc {verb} -f -s saco_train", lambda old=before: saved() != old, how)
    assert "resuming after step" in own.run("dvc repro -f -s saco_train")
    lock = YAML(typ="safe").load(own.folder / "dvc.lock")
    assert lock["stages"]["saco_train@saco"]["outs"] == expected
    assert saved() == []


def test_with_saco_off_no_objects_are_detected(own):
    own.set(methods={"saco": []})
    own.run("dvc repro objects")
    assert [path.name for path in (own.folder / "data/objects").iterdir()] == ["skipped.txt"]
