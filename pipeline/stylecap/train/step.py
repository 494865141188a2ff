"""One step of the optimizer, on a batch that is split among processes and into micro-batches.

The gradient is that of the whole batch however it is split, so splitting changes only the rounding
and the random numbers that dropout and sampling get.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from stylecap import distributed
from stylecap.batching import prefetch
from stylecap.config import PhaseSettings
from stylecap.errors import StylecapError
from stylecap.train.optimizers import optimizers_for
from stylecap.train.run import TrainingRun
from stylecap.train.task import Task

MAX_GRADIENT_NORM = 1.0
MAX_WEIGHT = torch.finfo(torch.float16).max  # a sound network's are thousands of times smaller

MicroBatches = list[tuple[int, Any]]  # this process's, each with its number within the batch


class TrainStep:
    def __init__(self, task: Task[Any], settings: PhaseSettings, run: TrainingRun) -> None:
        self.task, self.settings, self.run = task, settings, run
        self.optimizers = optimizers_for(task, settings, run.dtype)
        self.scaler = torch.amp.GradScaler(run.device.type, enabled=run.dtype == torch.float16)

    def load(self, batches: Sequence[Any]) -> Iterator[tuple[Any, MicroBatches]]:
        """Yields each batch with this process's micro-batches of it, read ahead for a GPU."""

        def load_one(batch: Any) -> tuple[Any, MicroBatches]:
            spans = split_batch(len(batch), distributed.world_size(), self.settings.micro_batch)
            return batch, [
                (number, self.task.load(self.task.micro_batch(batch, span), self.run.device))
                for number, span in distributed.shard([*enumerate(spans)])
            ]

        return prefetch(load_one, batches, workers=int(self.run.device.type == "cuda"))

    def __call__(
        self, batch: Any, micro_batches: MicroBatches, step: int, rate: float
    ) -> dict[str, float]:
        """Takes the step. Returns the batch's named losses, and their weighted sum as `loss`."""
        local = [self._backward(batch, micro, step, number) for number, micro in micro_batches]
        distributed.sum_gradients(self.task)
        totals: Counter[str] = Counter()
        for terms in chain.from_iterable(distributed.gather(local)):
            totals.update(terms)
        losses: dict[str, float] = dict(totals)

        norm = self._clip_gradients()
        # In float16 an overflow is routine: that step is skipped, and the scaler lowers its scale.
        for name, value in (losses | {"gradient": 0 if self.scaler.is_enabled() else norm}).items():
            if not math.isfinite(value):
                raise diverged(self.run, f"`{name}` became {value}", step + 1)

        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate
            if math.isfinite(norm):  # an overflow in any weight spoils the clipping of all
                self.scaler.step(optimizer)
        self.scaler.update()
        self.task.zero_grad()
        self.task.after_step(batch)
        return losses

    def _backward(self, batch: Any, micro_batch: Any, step: int, number: int) -> dict[str, float]:
        """Accumulates one micro-batch's gradient, and returns its share of each loss."""
        # Seeding every step means that a checkpoint need not hold any generator's state.
        seeds = np.random.SeedSequence([self.run.settings.seed, step, number])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        with self.run.autocast():
            means = self.task(micro_batch)
        share, weights = self.task.share, self.task.weights
        terms = {name: share(micro_batch, batch, name) * mean for name, mean in means.items()}
        terms["loss"] = sum(weights[name] * term for name, term in terms.items() if name in weights)
        self.scaler.scale(terms["loss"]).backward()
        return {name: float(term.detach()) for name, term in terms.items()}

    def _clip_gradients(self) -> float:
        """Returns their norm before clipping."""
        # A scaler starts at its first `scale`, which a process with no micro-batch never calls.
        self.scaler.scale(torch.zeros((), device=self.run.device))
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        return float(nn.utils.clip_grad_norm_(self.task.parameters(), MAX_GRADIENT_NORM))


def split_batch(examples: int, processes: int, most: int | None) -> list[slice]:
    """Nearly equal slices of at most `most` examples, equally many for each process if possible."""
    rounds = math.ceil(examples / processes / (most or examples))
    count = min(examples, rounds * processes)
    return [slice(*ends) for ends in pairwise(n * examples // count for n in range(count + 1))]


def check_weights(network: nn.Module, run: TrainingRun, step: int) -> None:
    """Catches an epoch's last step diverging, which no later loss or validation need show."""
    for name, weight in network.named_parameters():
        size = weight.detach().abs().max().item() if weight.requires_grad else 0
        if not size <= MAX_WEIGHT:
            raise diverged(run, f"`{name}` became {size:.3g}", step)


def diverged(run: TrainingRun, symptom: str, step: int) -> StylecapError:
    return StylecapError(
        f"{run.name}: {symptom} at step {step}, so no model was written. Lower "
        f"`{run.name}.learning_rate`, or set `training.precision: fp32`."
    )
