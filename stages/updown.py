"""Trains Up-Down on the factual captions."""

from pathlib import Path

from stages import Params, run_stage, skip
from stylecap.store.files import write_json
from stylecap.store.manifest import read_captions
from stylecap.training.run import resumable
from stylecap.updown.train import train_updown
from stylecap.updown.visuals import Visuals


def main(params: Params) -> None:
    captions, seen = Path("data/prepared/captions.jsonl"), Path(f"data/{params.updown.reads}")
    curves, settings = Path("reports/updown"), params.updown
    if params.describe.model:
        skip("`describe.model` takes Up-Down's place.", Path("models/updown"), curves / "plots")
        write_json(curves / "metrics.json", {})
        return
    with resumable(curves, params.training, params.device, [settings], [captions, seen]) as run:
        network = train_updown(
            read_captions(captions), Visuals(seen, settings.reads), settings, run
        )
        network.save(Path("models/updown"))


if __name__ == "__main__":
    run_stage(main, shared=True)
