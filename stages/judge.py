"""Fine-tunes the BERT that judges style."""

from stages import run_stage, skip
from stylecap import paths
from stylecap.config import Params, TrainingSettings
from stylecap.store.manifest import read_all_text
from stylecap.train.judge import train_judge
from stylecap.train.run import resumable


def main(params: Params) -> None:
    text, settings = [paths.CAPTIONS, paths.DESCRIPTIONS], params.judge
    # Not `training.seed`: runs that differ in their seed must face the same judge.
    training = TrainingSettings(seed=settings.seed, precision=params.training.precision, val_size=1)
    with resumable(paths.JUDGE_CURVES, training, params.device, [settings], text) as run:
        train_judge(read_all_text(*text), settings, run, paths.JUDGE)
    if not any(run.curves.iterdir()):  # DVC warns of an empty folder
        skip("No judge was trained: models/judge says why.", run.curves)


if __name__ == "__main__":
    run_stage(main)
