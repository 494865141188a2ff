"""Training in two processes, against the same training in one."""

import json
import subprocess
import sys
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


@pytest.mark.slow
def test_two_processes_learn_what_one_does_and_both_return(tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", *LOOPBACK]
    subprocess.run([*launcher, "-m", "tests.test_distributed", tmp_path], cwd=toy.ROOT, check=True)
    expected = pytest.approx(fit(tmp_path / "alone"), abs=1e-6)
    results = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2)]
    assert results == [[True, 1, expected], [False, 1, expected]]


if __name__ == "__main__":
    distributed.initialize("cpu")
    folder, rank = Path(sys.argv[1]), distributed.rank()
    weights = fit(folder)
    result = [distributed.is_main_process(), distributed.world_size(), weights]
    (folder / f"{rank}.json").write_text(json.dumps(result))
