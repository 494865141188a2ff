"""The one training loop: warm-up, validation, the best checkpoint, and resuming."""

import logging
import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from stylecap.errors import StylecapError
from stylecap.progress import bar
from stylecap.training.checkpoint import (
    Progress,
    State,
    copy_weights,
    load_checkpoint,
    save_checkpoint,
)
from stylecap.training.curves import Curves
from stylecap.training.run import Run
from stylecap.training.settings import PhaseSettings
from stylecap.training.task import Task

POINTS_PER_EPOCH = 5
MAX_GRADIENT_NORM = 1.0

log = logging.getLogger(__name__)


def train(task: Task[Any], settings: PhaseSettings, run: Run) -> Progress:
    """Trains, and leaves the task with the weights that were best on validation."""
    return _Trainer(task, settings, run).fit()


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
    def __init__(self, task: Task[Any], settings: PhaseSettings, run: Run) -> None:
        self.task, self.settings, self.run = task, settings, run
        self.accelerator = Accelerator(cpu=run.device.type == "cpu")
        if self.accelerator.num_processes > 1:
            raise StylecapError("training runs in one process: batches are not shared out")
        task.to(self.accelerator.device)
        self.model, self.optimizer = self.accelerator.prepare(task, _adam(task, settings))
        start = copy_weights(task)
        resumed = load_checkpoint(run.checkpoint, self.optimizer)
        self.state = resumed or State(start, start, start, Progress())
        self.progress = self.state.progress
        self.curves = Curves(run.curves, self.progress)
        self.saved_at = time.monotonic()
        if resumed:
            log.info("%s: resuming after step %d", run.name, self.progress.step)

    def fit(self) -> Progress:
        progress, state = self.progress, self.state
        if progress.step == 0 and (self.task.starts_trained or self.settings.epochs == 0):
            self.validate()
        while progress.epoch < self.settings.epochs:
            self.task.load_state_dict(state.epoch_start)
            batches = self.plan()
            self.task.load_state_dict(state.current)
            self.train_epoch(batches)
            progress.epoch, progress.batch = progress.epoch + 1, 0
            state.current = state.epoch_start = copy_weights(self.task)
            self.validate()
        log.info("%s: keeping the weights after epoch %d", self.run.name, progress.best_epoch)
        self.task.load_state_dict(state.best)
        self.task.eval()
        return progress

    def plan(self) -> Sequence[Any]:
        rng = np.random.default_rng([self.run.settings.seed, self.progress.epoch])
        with torch.no_grad(), self.run.autocast():
            epoch = self.task.eval().plan(self.progress.epoch, rng)
        if self.progress.batch == 0 and epoch.figures:
            self.progress.plans.append({"epoch": self.progress.epoch, **epoch.figures})
        return epoch.batches

    def train_epoch(self, batches: Sequence[Any]) -> None:
        progress = self.progress
        label = f"{self.run.name}: epoch {progress.epoch + 1}/{self.settings.epochs}"
        between_points = math.ceil(len(batches) / POINTS_PER_EPOCH)
        self.task.train()
        with bar(label, len(batches), "batches", done=progress.batch) as shown:
            for batch in batches[progress.batch :]:
                terms = self.step(batch, learning_rate(self.settings, progress.step, len(batches)))
                progress.batch, progress.step = progress.batch + 1, progress.step + 1
                progress.recent.append(terms)
                if progress.batch % between_points == 0 or progress.batch == len(batches):
                    self.curves.add_recent()
                if time.monotonic() - self.saved_at >= self.run.checkpoint_seconds:
                    self.save()
                shown.set_postfix(loss=f"{terms['loss']:.3f}", refresh=False)
                shown.update()

    def step(self, batch: Any, rate: float) -> dict[str, float]:
        # Seeding every step means that a checkpoint need not hold any generator's state.
        seeds = np.random.SeedSequence([self.run.settings.seed, self.progress.step])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        with self.run.autocast():
            terms = self.model(batch)
        weights = self.task.weights
        terms["loss"] = sum(weights[name] * term for name, term in terms.items() if name in weights)
        self.accelerator.backward(terms["loss"])
        norm = self.accelerator.clip_grad_norm_(self.task.parameters(), MAX_GRADIENT_NORM)
        values = {name: float(term.detach()) for name, term in terms.items()}
        self.check_finite(values | {"gradient": float(norm)})
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.task.after_step(batch)
        return values

    def check_finite(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            if not math.isfinite(value):
                raise StylecapError(
                    f"{self.run.name}: `{name}` became {value} at step {self.progress.step + 1}, "
                    f"so no model was written. Lower `{self.run.name}.learning_rate`, or set "
                    "`training.precision: fp32`."
                )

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
            self.state.best = self.state.current

    def save(self) -> None:
        self.state.current = copy_weights(self.task)
        save_checkpoint(self.run.checkpoint, self.state, self.optimizer)
        self.saved_at = time.monotonic()


def _adam(task: Task[Any], settings: PhaseSettings) -> torch.optim.Optimizer:
    """Adam with decoupled weight decay, which spares biases and norms."""
    matrices = [weight for weight in task.parameters() if weight.ndim > 1]
    vectors = [weight for weight in task.parameters() if weight.ndim <= 1]
    groups: list[dict[str, Any]] = [{"params": matrices}, {"params": vectors, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
