"""Trains Up-Down, through which MemCap sees, on the factual captions."""

from stages import run_stage, skip, skip_phase
from stylecap import distributed, paths
from stylecap.baselines.train import train_updown
from stylecap.baselines.updown import FeatureReader
from stylecap.config import Params
from stylecap.store.manifest import read_captions
from stylecap.train.run import resumable


def main(params: Params) -> None:
    curves, settings = paths.UPDOWN_CURVES, params.updown
    if params.describe.model:
        reason = "`describe.model` takes Up-Down's place."
        skip(reason, paths.UPDOWN)
        skip_phase(reason, curves)
        return
    features = paths.updown_input(params.updown.reads)
    inputs = [paths.CAPTIONS, features]
    with resumable(curves, params.training, params.device, [settings], inputs) as run:
        captions, visuals = read_captions(paths.CAPTIONS), FeatureReader(features, settings.reads)
        network = train_updown(captions, visuals, settings, run)
        if distributed.is_main_process():
            with run.saving(paths.UPDOWN) as folder:
                network.save(folder)


if __name__ == "__main__":
    run_stage(main, multiprocess=True)
