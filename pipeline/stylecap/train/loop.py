"""The training loop: it plans each epoch, steps through it, validates, and keeps the best."""

import logging
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from stylecap import distributed
from stylecap.config import PhaseSettings
from stylecap.errors import NotFiniteError
from stylecap.hardware import within_memory
from stylecap.progress import bar
from stylecap.store.models import set_weights
from stylecap.train.checkpoint import Checkpointer, Progress, copy_weights
from stylecap.train.curves import Curves, tracking
from stylecap.train.optimizers import learning_rate
from stylecap.train.run import TrainingRun
from stylecap.train.step import TrainStep, check_weights, diverged
from stylecap.train.task import Task

log = logging.getLogger(__name__)


def train(task: Task[Any], settings: PhaseSettings, run: TrainingRun) -> Progress:
    """Trains or resumes, and leaves the task with the weights that were best on validation.

    Several processes leave their group at the end, and only the main one should save the model.
    """
    at_once = settings.micro_batch or math.ceil(settings.batch_size / distributed.world_size())
    remedy = f"lower `{run.name}.micro_batch` from {at_once}, which leaves the batch as it is"
    with within_memory(remedy), tracking(run) as trackers:
        trainer = Trainer(task, settings, run, trackers)
        progress = trainer.progress
        try:
            trainer.fit()
        except NotFiniteError as error:  # a search can meet it before any loss does
            symptom = "the scores of words stopped being finite"
            raise diverged(run, symptom, progress.step) from error
    distributed.shutdown()
    run.record(settings, progress.best_epoch, progress.best_metrics)
    return progress


class Trainer:
    def __init__(
        self, task: Task[Any], settings: PhaseSettings, run: TrainingRun, trackers: Sequence[Any]
    ) -> None:
        self.task, self.settings, self.run = task.to(run.device), settings, run
        self.step = TrainStep(task, settings, run)
        self.checkpointer = Checkpointer(task, self.step.optimizers, self.step.scaler, run)
        self.state, self.progress = self.checkpointer.state, self.checkpointer.state.progress
        self.curves = Curves(run, self.progress, trackers)

    def fit(self) -> None:
        progress, state = self.progress, self.state
        if progress.step == 0 and (self.task.starts_trained or self.settings.epochs == 0):
            self.validate()
        while progress.epoch < self.settings.epochs:
            self.train_epoch(self.plan_epoch())
            check_weights(self.task, self.run, progress.step)
            progress.epoch, progress.batch = progress.epoch + 1, 0
            state.current = state.epoch_start = copy_weights(self.task)
            self.validate()
        log.info("%s: keeping the weights after epoch %d", self.run.name, progress.best_epoch)
        set_weights(self.task, state.best)
        self.task.eval()

    def plan_epoch(self) -> Sequence[Any]:
        """Plans with the weights that the epoch began with, so a resumed run gets the same plan."""
        progress = self.progress
        rng = np.random.default_rng([self.run.settings.seed, progress.epoch])
        set_weights(self.task, self.state.epoch_start)
        with torch.no_grad(), self.run.autocast():
            epoch = self.task.eval().plan(progress.epoch, rng)
        set_weights(self.task, self.state.current)
        if progress.batch == 0 and epoch.metrics:
            progress.plan_metrics.append({"epoch": progress.epoch, **epoch.metrics})
            progress.plan_samples += epoch.samples
        return epoch.batches

    def train_epoch(self, batches: Sequence[Any]) -> None:
        progress = self.progress
        label = f"{self.run.name}: epoch {progress.epoch + 1}/{self.settings.epochs}"
        self.task.train()
        with bar(label, len(batches), "batches", done=progress.batch) as shown:
            for batch, micro_batches in self.step.load(batches[progress.batch :]):
                rate = learning_rate(self.settings, progress.step, len(batches))
                losses = self.step(batch, micro_batches, progress.step, rate)
                progress.batch, progress.step = progress.batch + 1, progress.step + 1
                self.curves.add_step(losses, len(batches))
                self.checkpointer.save_if_due()
                shown.set_postfix(loss=f"{losses['loss']:.3f}", refresh=False)
                shown.update()

    def validate(self) -> None:
        progress = self.progress
        with torch.no_grad(), self.run.autocast():
            result = self.task.eval().validate()
        self.curves.add("val", result.metrics)
        metrics = ", ".join(f"{name} {value:.4g}" for name, value in result.metrics.items())
        log.info("%s: validation after epoch %d: %s", self.run.name, progress.epoch, metrics)
        for sample in result.samples:
            log.info("    %s", sample)
        if progress.best_score is None or result.score >= progress.best_score:
            progress.best_score, progress.best_epoch = result.score, progress.epoch
            progress.best_metrics, self.state.best = dict(result.metrics), self.state.current
