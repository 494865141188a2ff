"""Training in two processes, against the same training in one."""

import json
import os
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
import torch

from stylecap import distributed
from stylecap.train.loop import train
from stylecap.train.task import Epoch, Task, Validation
from tests import toy

LOOPBACK = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]


class Uneven(Task):
    """Its last batch leaves a process without work. One weight is used by one process or none."""

    def __init__(self):
        super().__init__()
        self.slope, self.rare = (torch.nn.Parameter(torch.ones(1, 1)) for _ in range(2))
        self.weights = {"error": 1.0}

    def plan(self, epoch, rng):
        return Epoch([[0.1, 0.2, 0.3, 0.4, -0.5], [0.3, 0.1], [0.2]])

    def forward(self, batch):
        errors = [((self.slope if x > 0 else self.rare) * x - 2 * x) ** 2 for x in batch]
        return {"error": sum(errors).sum() / len(batch)}

    def validate(self):
        return Validation(0, {}, [])


def fit(folder):
    task, changes = Uneven(), {"epochs": 2, "learning_rate": 0.1, "micro_batch": 2}
    train(task, toy.params(saco_train=changes).saco_train, toy.run(folder))
    return [task.slope.item(), task.rare.item()]


def in_two_processes(script, folder):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *LOOPBACK]
    command = [*launcher, "-m", "tests.test_distributed", script, folder]
    subprocess.run(command, cwd=toy.ROOT, check=True)
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(2)]


@pytest.mark.slow
def test_two_processes_learn_what_one_does_and_both_leave_their_group(tmp_path):
    expected = {"weights": pytest.approx(fit(tmp_path / "alone"), abs=1e-6), "processes": 1}
    assert in_two_processes("training", tmp_path) == [
        {**expected, "main": True, "group_freed": True},
        {**expected, "main": False, "group_freed": True},
    ]


@pytest.mark.slow
def test_a_stage_that_has_no_work_leaves_its_group_too(tmp_path):
    assert in_two_processes("idle_stage", tmp_path) == [{"group_freed": True}] * 2


# A group that is not freed keeps gloo's threads, which now and then abort a process as it exits.
def training(folder):
    distributed.initialize("cpu")
    group = weakref.ref(torch.distributed.group.WORLD)
    return {
        "weights": fit(folder),
        "processes": distributed.world_size(),
        "main": distributed.is_main_process(),
        "group_freed": group() is None,
    }


def idle_stage(folder):
    from stages import run_stage

    groups = []

    def stage(params, *arguments):
        groups.append(weakref.ref(torch.distributed.group.WORLD))

    run_stage(stage, multiprocess=True)
    return {"group_freed": groups[0]() is None}


if __name__ == "__main__":
    script, folder = globals()[sys.argv[1]], Path(sys.argv[2])
    (folder / f"{os.environ['RANK']}.json").write_text(json.dumps(script(folder)))
