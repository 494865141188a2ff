"""Captions the held-out photos with one of the LSTM baselines."""

from pathlib import Path

from stages import Params, run_stage
from stylecap import distributed
from stylecap.baselines.model import Baseline
from stylecap.decode.writer import Writer
from stylecap.hardware import find_device
from stylecap.packing import read_writing
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL, read_captions, read_photos, requests_for, write_results


def main(params: Params, method: str) -> None:
    model = Path(f"models/baselines/{method}")
    network = Baseline.load(model).to(find_device(params.device))
    grids = Grids(Path("data/features/grid.h5"))
    photos = read_photos(Path("data/prepared/images.jsonl"))
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    requests = requests_for(photos, captions, network.styles, params.generate.split)
    writer = Writer(*read_writing(model), writes_plainly=FACTUAL in network.styles)
    written = writer.write_all(
        lambda some: network.read(some, grids.of(some)), requests, "generate.baseline"
    )
    distributed.shutdown()
    if not distributed.is_main_process():
        return
    write_results(Path(f"reports/baselines/{method}/captions"), requests, written)


if __name__ == "__main__":
    run_stage(main, shared=True)
