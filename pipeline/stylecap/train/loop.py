"""The one training loop: warm-up, validation, the best checkpoint, and resuming."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from stylecap import distributed
from stylecap.batching import prefetch
from stylecap.config import PhaseSettings
from stylecap.errors import NotFiniteError, StylecapError
from stylecap.hardware import within_memory
from stylecap.progress import bar
from stylecap.store.models import set_weights
from stylecap.train.checkpoint import (
    Checkpoint,
    Progress,
    TrainingRun,
    copy_weights,
    load_checkpoint,
    save_checkpoint,
)
from stylecap.train.curves import Curves, tracking
from stylecap.train.optimizers import optimizers_for
from stylecap.train.task import Task

log = logging.getLogger(__name__)


# One step of the optimizer, on a batch that processes and micro-batches share.
#
# The gradient is that of the whole batch however it is divided, so neither changes what is learnt,
# beyond rounding and which random numbers dropout and sampling get.


MAX_GRADIENT_NORM = 1.0

Parts = list[tuple[int, Any]]  # this process's parts of a batch, each with its number


class Stepper:
    def __init__(self, task: Task[Any], settings: PhaseSettings, run: TrainingRun) -> None:
        self.task, self.settings, self.run = task, settings, run
        self.optimizers = optimizers_for(task, settings, run.dtype)
        self.scaler = torch.amp.GradScaler(run.device.type, enabled=run.dtype == torch.float16)

    def loaded(self, batches: Sequence[Any]) -> Iterator[tuple[Any, Parts]]:
        """Each batch with this process's parts of it. For a GPU they are read ahead."""

        def load(batch: Any) -> tuple[Any, Parts]:
            spans = divided(len(batch), distributed.world_size(), self.settings.micro_batch)
            parts = [
                (n, self.task.part(batch, span))
                for n, span in distributed.shard([*enumerate(spans)])
            ]
            return batch, [(n, self.task.load(part, self.run.device)) for n, part in parts]

        return prefetch(load, batches, workers=int(self.run.device.type == "cuda"))

    def __call__(self, batch: Any, parts: Parts, step: int, rate: float) -> dict[str, float]:
        """The batch's named losses, and their weighted sum as `loss`."""
        own = [self._backward(batch, part, step, number) for number, part in parts]
        distributed.sum_gradients(self.task)
        totals: Counter[str] = Counter()
        for terms in (terms for each in distributed.gather(own) for terms in each):
            totals.update(terms)
        self.scaler.scale(torch.zeros((), device=self.run.device))  # starts it, if nothing was ours
        for optimizer in self.optimizers:
            self.scaler.unscale_(optimizer)
        norm = float(torch.nn.utils.clip_grad_norm_(self.task.parameters(), MAX_GRADIENT_NORM))
        values: dict[str, float] = dict(totals)
        # In float16 an overflow is routine: that step is skipped, and the scaler lowers its scale.
        self._check_finite(values | {"gradient": 0 if self.scaler.is_enabled() else norm}, step)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate
            if math.isfinite(norm):  # an overflow in any weight spoils the clipping of all
                self.scaler.step(optimizer)
        self.scaler.update()
        self.task.zero_grad()
        self.task.after_step(batch)
        return values

    def _backward(self, batch: Any, part: Any, step: int, number: int) -> dict[str, float]:
        # Seeding every step means that a checkpoint need not hold any generator's state.
        seeds = np.random.SeedSequence([self.run.settings.seed, step, number])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        with self.run.autocast():
            means = self.task(part)
        terms = {name: self.task.share(part, batch, name) * mean for name, mean in means.items()}
        weights = self.task.weights
        terms["loss"] = sum(weights[name] * term for name, term in terms.items() if name in weights)
        self.scaler.scale(terms["loss"]).backward()
        return {name: float(term.detach()) for name, term in terms.items()}

    def _check_finite(self, values: dict[str, float], step: int) -> None:
        for name, value in values.items():
            if not math.isfinite(value):
                raise diverged(self.run, f"`{name}` became {value}", step + 1)


def diverged(run: TrainingRun, sign: str, step: int) -> StylecapError:
    return StylecapError(
        f"{run.name}: {sign} at step {step}, so no model was written. Lower "
        f"`{run.name}.learning_rate`, or set `training.precision: fp32`."
    )


def divided(examples: int, processes: int, most: int | None) -> list[slice]:
    """Nearly equal parts of at most `most` examples, as many for each process where that can be."""
    rounds = math.ceil(examples / processes / (most or examples))
    count = min(examples, rounds * processes)
    return [slice(*ends) for ends in pairwise(n * examples // count for n in range(count + 1))]


POINTS_PER_EPOCH = 5
CHECKPOINT_BYTES = 200e6  # a larger checkpoint is written less often, in proportion
LARGEST_WEIGHT = torch.finfo(torch.float16).max  # a sound network's are thousands of times smaller


def train(task: Task[Any], settings: PhaseSettings, run: TrainingRun) -> Progress:
    """Trains, and leaves the task with the weights that were best on validation.

    Several processes leave their group at the end, and only the main one should save the model.
    """
    at_once = settings.micro_batch or math.ceil(settings.batch_size / distributed.world_size())
    remedy = f"lower `{run.name}.micro_batch` from {at_once}, which leaves the batch as it is"
    with within_memory(remedy), tracking(run) as trackers:
        trainer = _Trainer(task, settings, run, trackers)
        try:
            progress = trainer.fit()
        except NotFiniteError as error:  # in a search, before any loss could show it
            sign = "the scores of words stopped being finite"
            raise diverged(run, sign, trainer.progress.step) from error
    distributed.shutdown()
    run.finished(settings, progress.best_epoch, progress.best_figures)
    return progress


def learning_rate(settings: PhaseSettings, step: int, steps_per_epoch: int) -> float:
    """A linear warm-up, then a linear fall to zero, MemCap's 0.8 every 10 epochs, or no fall."""
    total = settings.epochs * steps_per_epoch
    warmup = round(settings.warmup * total)
    if step < warmup:
        return settings.learning_rate * (step + 1) / warmup
    if settings.decay == "linear":
        return settings.learning_rate * (total - step) / (total - warmup)
    if settings.decay == "stepped":
        return settings.learning_rate * 0.8 ** (step // steps_per_epoch // 10)
    return settings.learning_rate


class _Trainer:
    def __init__(
        self, task: Task[Any], settings: PhaseSettings, run: TrainingRun, trackers: Sequence[Any]
    ) -> None:
        self.task, self.settings, self.run = task, settings, run
        self.step = Stepper(task.to(run.device), settings, run)
        start = copy_weights(task)
        resumed = load_checkpoint(run.checkpoint, self.step.optimizers)
        self.state = resumed or Checkpoint(start, start, start, Progress())
        self.progress = self.state.progress
        self.curves = Curves(run, self.progress, trackers)
        self.next_save = time.monotonic() + run.checkpoint_seconds
        if len(set(distributed.gather(self.progress.step))) > 1:
            raise StylecapError("the machines see different checkpoints: share STYLECAP_CACHE")
        if resumed:
            self.step.scaler.load_state_dict(self.progress.scaler)
            log.info("%s: resuming after step %d", run.name, self.progress.step)

    def fit(self) -> Progress:
        progress, state = self.progress, self.state
        if progress.step == 0 and (self.task.starts_trained or self.settings.epochs == 0):
            self.validate()
        while progress.epoch < self.settings.epochs:
            set_weights(self.task, state.epoch_start)
            batches = self.plan()
            set_weights(self.task, state.current)
            self.train_epoch(batches)
            self.check_weights()
            progress.epoch, progress.batch = progress.epoch + 1, 0
            state.current = state.epoch_start = copy_weights(self.task)
            self.validate()
        log.info("%s: keeping the weights after epoch %d", self.run.name, progress.best_epoch)
        set_weights(self.task, state.best)
        self.task.eval()
        return progress

    def plan(self) -> Sequence[Any]:
        rng = np.random.default_rng([self.run.settings.seed, self.progress.epoch])
        with torch.no_grad(), self.run.autocast():
            epoch = self.task.eval().plan(self.progress.epoch, rng)
        if self.progress.batch == 0 and epoch.figures:
            self.progress.plans.append({"epoch": self.progress.epoch, **epoch.figures})
            self.progress.notes += epoch.notes
        return epoch.batches

    def train_epoch(self, batches: Sequence[Any]) -> None:
        progress = self.progress
        label = f"{self.run.name}: epoch {progress.epoch + 1}/{self.settings.epochs}"
        between_points = math.ceil(len(batches) / POINTS_PER_EPOCH)
        self.task.train()
        with bar(label, len(batches), "batches", done=progress.batch) as shown:
            for batch, parts in self.step.loaded(batches[progress.batch :]):
                rate = learning_rate(self.settings, progress.step, len(batches))
                terms = self.step(batch, parts, progress.step, rate)
                progress.batch, progress.step = progress.batch + 1, progress.step + 1
                progress.recent.append(terms)
                if progress.batch % between_points == 0 or progress.batch == len(batches):
                    self.curves.add_recent()
                if time.monotonic() >= self.next_save and distributed.is_main_process():
                    self.save()
                shown.set_postfix(loss=f"{terms['loss']:.3f}", refresh=False)
                shown.update()

    def check_weights(self) -> None:
        """No loss follows an epoch's last step, and a validation need not notice what it did."""
        for name, weight in self.task.named_parameters():
            size = weight.detach().abs().max().item() if weight.requires_grad else 0
            if not size <= LARGEST_WEIGHT:
                raise diverged(self.run, f"`{name}` became {size:.3g}", self.progress.step)

    def validate(self) -> None:
        progress = self.progress
        with torch.no_grad(), self.run.autocast():
            result = self.task.eval().validate()
        self.curves.add("val", result.figures)
        figures = ", ".join(f"{name} {value:.4g}" for name, value in result.figures.items())
        log.info("%s: validation after epoch %d: %s", self.run.name, progress.epoch, figures)
        for sample in result.samples:
            log.info("    %s", sample)
        if progress.best_score is None or result.score >= progress.best_score:
            progress.best_score, progress.best_epoch = result.score, progress.epoch
            progress.best_figures, self.state.best = dict(result.figures), self.state.current

    def save(self) -> None:
        self.state.current = copy_weights(self.task)
        self.progress.scaler = self.step.scaler.state_dict()
        save_checkpoint(self.run.checkpoint, self.state, self.step.optimizers)
        slower = max(1, self.run.checkpoint.stat().st_size / CHECKPOINT_BYTES)
        self.next_save = time.monotonic() + slower * self.run.checkpoint_seconds
