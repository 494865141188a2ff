"""Trains Up-Down on the factual captions."""

from pathlib import Path

from stages import Params, run_stage, skip, skip_phase
from stylecap import distributed
from stylecap.baselines.train import train_updown
from stylecap.baselines.updown import FeatureReader
from stylecap.store.manifest import read_captions
from stylecap.train.checkpoint import resumable


def main(params: Params) -> None:
    captions, seen = Path("data/prepared/captions.jsonl"), Path(f"data/{params.updown.reads}")
    curves, settings = Path("reports/updown"), params.updown
    if params.describe.model:
        reason = "`describe.model` takes Up-Down's place."
        skip(reason, Path("models/updown"))
        skip_phase(reason, curves)
        return
    with resumable(curves, params.training, params.device, [settings], [captions, seen]) as run:
        network = train_updown(
            read_captions(captions), FeatureReader(seen, settings.reads), settings, run
        )
        if not distributed.is_main_process():
            return
        with run.saving(Path("models/updown")) as folder:
            network.save(folder)


if __name__ == "__main__":
    run_stage(main, shared=True)
