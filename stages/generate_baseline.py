"""Captions the held-out photos with one of the LSTM baselines."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.baselines.network import Baseline
from stylecap.decoding.beam import write_captions
from stylecap.hardware import find_device
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_captions, read_photos
from stylecap.store.results import requests_for, write_results


def main(params: Params, method: str) -> None:
    network = Baseline.load(Path(f"models/baselines/{method}")).to(find_device(params.device))
    grids = Grids(Path("data/features/grid.h5"))
    photos = read_photos(Path("data/prepared/images.jsonl"))
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    requests = requests_for(photos, captions, network.styles, params.generate.split)
    written = write_captions(
        lambda some: network.read(some, grids.of(some)), requests, params.generate.baseline
    )
    write_results(Path(f"reports/baselines/{method}/captions"), requests, written)


if __name__ == "__main__":
    run_stage(main)
