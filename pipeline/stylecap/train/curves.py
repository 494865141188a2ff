"""Training curves, written by dvclive and sent to TensorBoard, Weights & Biases or MLflow."""

import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any

from dvclive import Live

from stylecap import distributed
from stylecap.errors import UnavailableError
from stylecap.train.checkpoint import Progress
from stylecap.train.run import TrainingRun

POINTS_PER_EPOCH = 5
PROJECT = "stylecap"  # as the trackers list it


class Curves:
    """Keeps every point in `progress` too, so that a resumed run draws the whole curve again."""

    def __init__(self, run: TrainingRun, progress: Progress, trackers: Sequence[Any] = ()) -> None:
        logging.getLogger("dvclive").setLevel(logging.ERROR)  # it warns of the Git repository
        self._live = None
        if distributed.is_main_process():
            self._live = Live(str(run.curves), dvcyaml=False, save_dvc_exp=False, report=None)
        self._progress, self._trackers = progress, trackers
        for step, metrics in progress.points:
            self._draw(step, metrics)

    def add(self, group: str, metrics: Mapping[str, float]) -> None:
        point = {f"{group}/{name}": round(value, 4) for name, value in metrics.items()}
        self._progress.points.append((self._progress.step, point))
        self._draw(self._progress.step, point)

    def add_step(self, losses: dict[str, float], steps_per_epoch: int) -> None:
        """A few times an epoch, draws the mean of each loss since the last such point."""
        done, recent = self._progress.batch, self._progress.recent_losses
        recent.append(losses)
        if done % math.ceil(steps_per_epoch / POINTS_PER_EPOCH) == 0 or done == steps_per_epoch:
            names = dict.fromkeys(name for step in recent for name in step)
            self.add("train", {n: fmean(step[n] for step in recent if n in step) for n in names})
            recent.clear()

    def _draw(self, step: int, metrics: Mapping[str, float]) -> None:
        if self._live is None:
            return
        self._live.step = step
        for name, value in metrics.items():
            self._live.log_metric(name, value)
        self._live.make_summary()
        for tracker in self._trackers:
            tracker.log(dict(metrics), step=step)


@contextmanager
def tracking(run: TrainingRun) -> Iterator[Sequence[Any]]:
    """Starts accelerate's tracker for each of `training.trackers`, in the main process alone."""
    with ExitStack() as stack:
        trackers = []
        for name in dict.fromkeys(run.settings.trackers if distributed.is_main_process() else ()):
            trackers.append(tracker := _tracker(name, run))
            tracker.start()
            stack.callback(tracker.finish)
        yield trackers


def _tracker(name: str, run: TrainingRun) -> Any:
    if not find_spec(name):
        raise UnavailableError(f"`training.trackers` names {name}: run `pip install {name}`")
    from accelerate import PartialState, tracking

    PartialState(cpu=run.device.type == "cpu")  # the trackers log through it
    experiment = os.environ.get("DVC_EXP_NAME") or f"{datetime.now():%Y%m%d-%H%M%S}"
    phase = run.name if run.curves.name == run.name else f"{run.name}/{run.curves.name}"
    title = f"{experiment}/{phase}"
    root = Path(os.environ.get("DVC_ROOT", ".")).resolve()  # a queued run's own folder is deleted
    if name == "tensorboard":
        return tracking.TensorBoardTracker(title, root / name)
    if name == "wandb":
        return tracking.WandBTracker(PROJECT, name=title, group=experiment, dir=root)
    os.environ.setdefault("MLFLOW_TRACKING_URI", f"sqlite:///{root}/mlflow.db")
    return tracking.MLflowTracker(PROJECT, run_name=title)
