"""Stages in two processes, and artifacts that travel to another clone."""

import shutil

import psutil
import pytest
import torch
from safetensors.torch import load_file

from stylecap.store.cache import file_digest
from tests.workspace import Workspace, stages_run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("own")]

LOOPBACK = "--rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1"
TWO = f"torchrun --nproc-per-node 2 {LOOPBACK}"


@pytest.fixture
def two(own):
    own.set(launcher=TWO)
    yield own
    own.set(launcher=None)


def digests(workspace, *folders):
    files = (file for folder in folders for file in (workspace.folder / folder).iterdir())
    return {file: file_digest(file) for file in files}


def test_two_processes_extract_and_generate_what_one_does(two):
    outputs = "data/features", "data/objects", "reports/saco/captions"
    expected = digests(two, *outputs)
    for cache in ("features", "objects"):
        shutil.rmtree(two.folder.parent / "cache" / cache)
    output = two.run("dvc repro -f -s features objects generate_saco")
    assert output.count("24 to compute") == 2
    assert digests(two, *outputs) == expected


# Training is so short that it could end before the kill, so the second worker waits for that.
WAITS_TO_BE_KILLED = """
import os, time
if os.environ.get("RANK") == "1":
    from stylecap.train.step import TrainStep
    call = TrainStep.__call__
    def slowed(self, batch, parts, step, rate):
        time.sleep(600 if step else 0.3)  # a checkpoint is due after 0.2 s
        return call(self, batch, parts, step, rate)
    TrainStep.__call__ = slowed
"""


def test_training_that_loses_a_worker_stops_and_then_ends_as_one_process_did(two):
    # Adam turns rounding in a gradient near zero into a share of its rate, so this is the paper's.
    two.set(launcher=None, saco_train={"learning_rate": 0.0001})
    two.run("dvc repro -s saco_train")
    two.set(launcher=TWO)
    weights = two.folder / "models/saco_train/model.safetensors"
    expected, checkpoints = load_file(weights), two.folder.parent / "cache/checkpoints"
    expected = {name: tensor.clone() for name, tensor in expected.items()}
    mined, workers = two.json("reports/saco_train/mining.json"), []

    def kill_the_helper(process):
        below = psutil.Process(process.pid).children(recursive=True)
        workers.extend(each for each in below if "RANK" in each.environ())
        next(each for each in workers if each.environ()["RANK"] == "1").kill()

    command = "dvc repro -f -s saco_train"
    source = (entry := two.folder / "stages/__init__.py").read_text()
    entry.write_text(source + WAITS_TO_BE_KILLED)
    try:
        output = two.kill_when(command, lambda: any(checkpoints.glob("*.npz")), kill_the_helper)
    finally:
        entry.write_text(source)
    assert "failed, and the others were stopped" in output
    assert "Traceback" not in output
    assert [each.is_running() for each in workers] == [False, False]

    assert "resuming after step" in two.run(command)
    assert two.json("reports/saco_train/mining.json") == [
        pytest.approx(row, abs=2e-4) for row in mined
    ]
    torch.testing.assert_close(load_file(weights), expected, atol=1e-5, rtol=0)


def test_another_clone_trains_from_pulled_features_without_the_photos(own, tmp_path):
    own.run(f"dvc remote add -d shelf {tmp_path}/remote && git add -A && git commit -qm extracted")
    own.run(f"dvc push prepare features objects index && git clone -q . {tmp_path}/other")
    other, photos = (
        Workspace(tmp_path / "other", STYLECAP_CACHE=str(tmp_path / "cache")),
        own.folder.parent / "my photos",
    )
    photos.rename(tmp_path / "away")
    try:
        other.run("dvc pull prepare features objects index")
        other.set(saco_train={"epochs": 1})
        ran = stages_run(other.run("dvc repro --allow-missing saco_train"))
    finally:
        (tmp_path / "away").rename(photos)
    assert ran == ["saco_train"]
    assert len(other.json("reports/saco_train/mining.json")) == 1
