"""Captions the held-out photos with SACO."""

from pathlib import Path

from stages import Params, run_stage
from stylecap import distributed
from stylecap.config import FeatureSettings
from stylecap.decode.writer import Writer
from stylecap.hardware import find_device
from stylecap.packing import read_writing
from stylecap.saco.model import Saco
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL, read_captions, read_photos, requests_for, write_results
from stylecap.vision.features import FreshGrids


def main(params: Params) -> None:
    model, device = Path("models/saco"), find_device(params.device)
    network = Saco.load(model).to_write(device)
    photos = read_photos(Path("data/prepared/images.jsonl"))
    captions = read_captions(Path("data/prepared/captions.jsonl"))
    requests = requests_for(photos, captions, network.styles, params.generate.split)
    writer = Writer(*read_writing(model), writes_plainly=FACTUAL in network.styles)
    grids: Grids | FreshGrids = Grids(Path("data/features/grid.h5"))
    if size := writer.settings.photo_size:
        settings = FeatureSettings(**{**network.features, "size": size})
        grids = FreshGrids(photos, Path(params.data.root), settings, device)
    written = writer.write_all(
        lambda some: network.read(some, grids.of(some)), requests, "generate.saco"
    )
    distributed.shutdown()
    if not distributed.is_main_process():
        return
    write_results(Path("reports/saco/captions"), requests, written)


if __name__ == "__main__":
    run_stage(main, shared=True)
