"""Fine-tunes the BERT that judges style."""

from pathlib import Path

from stages import Params, run_stage, skip
from stylecap.config import TrainingSettings
from stylecap.store.manifest import read_all_text
from stylecap.train.checkpoint import resumable
from stylecap.train.judge import train_judge


def main(params: Params) -> None:
    text, settings = (Path("data/prepared/captions.jsonl"), Path("data/descriptions")), params.judge
    # Not `training.seed`: runs that differ in their seed must face the same judge.
    training = TrainingSettings(seed=settings.seed, precision=params.training.precision, val_size=1)
    with resumable(Path("reports/judge"), training, params.device, [settings], text) as run:
        train_judge(read_all_text(*text), settings, run, Path("models/judge"))
    if not any(run.curves.iterdir()):  # DVC warns of an empty folder
        skip("No judge was trained: models/judge says why.", run.curves)


if __name__ == "__main__":
    run_stage(main)
