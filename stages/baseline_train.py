"""Trains one of the LSTM baselines on the caption loss."""

from pathlib import Path

from stages import Params, run_stage
from stylecap import distributed
from stylecap.baselines.train import train_baseline
from stylecap.config import Kind
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_captions
from stylecap.train.checkpoint import resumable


def main(params: Params, method: Kind) -> None:
    captions, grids = Path("data/prepared/captions.jsonl"), Path("data/features/grid.h5")
    curves = Path(f"reports/baseline_train/{method}")
    settings, inputs = (params.baseline, params.baseline_train), [captions, grids]
    name = "baseline_train"
    with resumable(curves, params.training, params.device, settings, inputs, name) as run:
        network = train_baseline(method, read_captions(captions), Grids(grids), *settings, run)
        if not distributed.is_main_process():
            return
        with run.saving(
            Path(f"models/baseline_train/{method}"), baseline=params.baseline
        ) as folder:
            network.save(folder)


if __name__ == "__main__":
    run_stage(main, shared=True)
