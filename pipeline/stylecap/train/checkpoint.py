"""Saving and restoring all that an unfinished run needs to go on exactly as it would have."""

import json
import logging
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from stylecap import distributed
from stylecap.errors import StylecapError
from stylecap.store.cache import read_cached, write_cached
from stylecap.store.models import trained_weights
from stylecap.train.run import TrainingRun

log = logging.getLogger(__name__)

CHECKPOINT_BYTES = 200e6  # a larger checkpoint is written less often, in proportion

StateDict = dict[str, Tensor]
Metrics = dict[str, float]


@dataclass
class Progress:
    epoch: int = 0
    batch: int = 0  # batches done in this epoch
    step: int = 0  # batches done in all
    best_score: float | None = None
    best_epoch: int = 0  # epochs done when the best weights were taken
    best_metrics: Metrics = field(default_factory=dict)  # of their validation
    recent_losses: list[Metrics] = field(default_factory=list)  # of steps not yet on a curve
    points: list[tuple[int, Metrics]] = field(default_factory=list)  # of the curves, by step
    plan_metrics: list[Metrics] = field(default_factory=list)  # `Epoch.metrics` of each epoch
    plan_samples: list[Any] = field(default_factory=list)  # `Epoch.samples` of all epochs
    scaler: dict[str, Any] = field(default_factory=dict)  # the GradScaler's state, in float16


@dataclass
class Checkpoint:
    current: StateDict
    epoch_start: StateDict  # the epoch's plan is made again from these
    best: StateDict
    progress: Progress


class Checkpointer:
    """Resumes from the run's checkpoint if there is one, and writes a new one from time to time."""

    def __init__(
        self,
        network: nn.Module,
        optimizers: Sequence[Optimizer],
        scaler: torch.amp.GradScaler,
        run: TrainingRun,
    ) -> None:
        self.network, self.optimizers, self.scaler, self.run = network, optimizers, scaler, run
        start, resumed = copy_weights(network), load_checkpoint(run.checkpoint, optimizers)
        self.state = resumed or Checkpoint(start, start, start, Progress())
        if len(set(distributed.gather(self.state.progress.step))) > 1:
            raise StylecapError("the machines see different checkpoints: share STYLECAP_CACHE")
        if resumed:
            scaler.load_state_dict(resumed.progress.scaler)
            log.info("%s: resuming after step %d", run.name, resumed.progress.step)
        self.due = time.monotonic() + run.checkpoint_seconds

    def save_if_due(self) -> None:
        if time.monotonic() < self.due or not distributed.is_main_process():
            return
        self.state.current = copy_weights(self.network)
        self.state.progress.scaler = self.scaler.state_dict()
        save_checkpoint(self.run.checkpoint, self.state, self.optimizers)
        slower = max(1, self.run.checkpoint.stat().st_size / CHECKPOINT_BYTES)
        self.due = time.monotonic() + slower * self.run.checkpoint_seconds


def copy_weights(network: nn.Module) -> StateDict:
    return {name: tensor.to("cpu", copy=True) for name, tensor in trained_weights(network).items()}


def save_checkpoint(path: Path, state: Checkpoint, optimizers: Sequence[Optimizer]) -> None:
    groups = {"current": state.current, "epoch_start": state.epoch_start, "best": state.best}
    for n, optimizer in enumerate(optimizers):
        groups |= {f"{n}.{i}": moments for i, moments in optimizer.state_dict()["state"].items()}
    arrays = {
        f"{group}/{name}": tensor.cpu().numpy()
        for group, tensors in groups.items()
        for name, tensor in tensors.items()
    }
    write_cached(path, arrays | {"progress": np.array(json.dumps(asdict(state.progress)))})


def load_checkpoint(path: Path, optimizers: Sequence[Optimizer]) -> Checkpoint | None:
    """Restores the optimizers and returns the rest, or None if there is no sound checkpoint."""
    arrays = read_cached(path)
    if arrays is None:
        return None
    progress = Progress(**json.loads(arrays.pop("progress").item()))
    groups: dict[str, StateDict] = {}
    for key, array in arrays.items():
        group, name = key.split("/", maxsplit=1)
        groups.setdefault(group, {})[name] = torch.from_numpy(array)
    for n, optimizer in enumerate(optimizers):
        own = (group for group in groups if group.startswith(f"{n}."))
        moments = {int(group.removeprefix(f"{n}.")): groups[group] for group in own}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return Checkpoint(groups["current"], groups["epoch_start"], groups["best"], progress)
