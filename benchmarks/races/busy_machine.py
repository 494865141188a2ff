"""Training steps of the demo's SACO, while another process keeps one core busy.

The race draws the demo's captions itself, and gives their photos random features.
"""

import csv
import subprocess
import sys
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.races.race import Race, Run, params_with, within
from benchmarks.races.untrained import DEVICE, scratch_folder, untrained_task
from stylecap.data.demo.generate import draw_demo
from stylecap.hardware import keep_freed_memory
from stylecap.store.manifest import Caption
from stylecap.train.run import TrainingRun
from stylecap.train.step import TrainStep

PHOTOS, STEPS, GRID = 100, 60, (49, 2048)
BUSY = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: pass"


def demo_steps(threads: int | None) -> Run:
    keep_freed_memory()
    if threads:
        torch.set_num_threads(threads)
    params, folder = params_with("tiny"), scratch_folder()
    draw_demo(params.demo.model_copy(update={"photos": PHOTOS}), folder)
    with (folder / "captions.csv").open(encoding="utf-8", newline="") as file:
        rows = [
            Caption(str(n), row["image"], row["style"], row["caption"], "train", "demo")
            for n, row in enumerate(csv.DictReader(file))
        ]
    task = untrained_task(params, rows, GRID)
    batches = list(islice(cycle(task.plan(0, np.random.default_rng(0)).batches), STEPS))
    training = TrainingRun("", params.training, DEVICE, torch.float32, Path(), Path())
    step = TrainStep(task, task.settings, training)

    def run() -> list[float]:
        with subprocess.Popen([sys.executable, "-S", "-c", BUSY]) as other:
            losses = [step(*loaded, step=0, rate=0)["loss"] for loaded in step.load(batches)]
            other.kill()
        return losses

    return run


def same_losses(expected: Any, found: Any) -> dict[str, float]:
    return within("loss error", float(np.abs(np.subtract(expected, found)).max()), 1e-3)


BUSY_MACHINE = Race(
    "the same on one thread",
    f"{STEPS} training steps of the demo's SACO, beside one busy process",
    *(partial(demo_steps, 1), partial(demo_steps, None), same_losses),
    must=0.7,
    aim=1,
    needs=(),
)
