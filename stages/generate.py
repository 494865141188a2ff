"""Captions the held-out photos with a finished model."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from stages import fill_if_empty, run_stage
from stylecap import distributed, paths
from stylecap.config import FeatureSettings, Params
from stylecap.decode.writer import Writer
from stylecap.hardware import find_device
from stylecap.packing import read_writing
from stylecap.store.grids import Grids
from stylecap.store.manifest import (
    FACTUAL,
    Request,
    read_captions,
    read_photos,
    read_results,
    requests_for,
    write_results,
)
from stylecap.store.models import VOICE, read_config


def saco(params: Params) -> None:
    from stylecap.saco.model import Saco
    from stylecap.vision.features import FreshGrids

    model, device = paths.model("saco"), find_device(params.device)
    network = Saco.load(model).to_write(device)
    requests = _requests(params, network.styles)
    writer = Writer(*read_writing(model), writes_plainly=FACTUAL in network.styles)
    grids: Grids | FreshGrids = Grids(paths.GRIDS)
    if size := writer.settings.photo_size:
        settings = FeatureSettings(**{**network.features, "size": size})
        grids = FreshGrids(read_photos(paths.PHOTOS), Path(params.data.root), settings, device)
    written = writer.write_all(
        lambda batch: network.read(batch, grids.of(batch)), requests, "generate.saco"
    )
    _save("saco", requests, written)


def baseline(params: Params, method: str) -> None:
    from stylecap.baselines.model import Baseline

    model, grids = paths.model(method), Grids(paths.GRIDS)
    network = Baseline.load(model).to(find_device(params.device))
    requests = _requests(params, network.styles)
    writer = Writer(*read_writing(model), writes_plainly=FACTUAL in network.styles)
    written = writer.write_all(
        lambda batch: network.read(batch, grids.of(batch)), requests, "generate.baseline"
    )
    _save(method, requests, written)


def memcap(params: Params) -> None:
    """The LSTMs read each photo's scene graph, and a pretrained writer its description."""
    from stylecap.memcap.model import Memcap
    from stylecap.memcap.voice.pairs import write_recalled
    from stylecap.text.scene_graph import read_graphs

    model, device = paths.model("memcap"), find_device(params.device)
    config, recalled = read_config(model), []
    plain = {photo: own[FACTUAL] for photo, own in read_results(paths.UNSTYLED).items()}
    if read_photos(paths.PHOTOS):
        requests = _requests(params, config["styles"])
    else:  # held-out sentences stand in for photos
        requests = [Request(name, style) for name in plain for style in config["styles"]]
    if config["method"] == VOICE:
        from stylecap.memcap.voice.model import Voice  # transformers is slow to import
        from stylecap.memcap.voice.writer import VoiceWriter

        writer = VoiceWriter(read_writing(model)[0], Voice.load(model, device))
        written, recalled = writer.write_all(plain, requests), writer.recalled(plain, requests)
    else:
        graphs = read_graphs(paths.IMAGE_GRAPHS)
        read = partial(Memcap.load(model).to(device).read_photos, graphs=graphs)
        lstms = Writer(*read_writing(model), writes_plainly=True)
        written = lstms.write_all(read, requests, "generate.memcap")
    _save("memcap", requests, written)
    if distributed.is_main_process():
        write_recalled(paths.RECALLED, recalled)
        fill_if_empty(paths.RECALLED)


def _requests(params: Params, styles: Sequence[str]) -> list[Request]:
    photos, captions = read_photos(paths.PHOTOS), read_captions(paths.CAPTIONS)
    return requests_for(photos, captions, styles, params.generate.split)


def _save(method: str, requests: Sequence[Request], written: Sequence[str]) -> None:
    distributed.shutdown()
    if distributed.is_main_process():
        write_results(paths.generated(method), requests, written)


if __name__ == "__main__":
    run_stage(saco, memcap, baseline, multiprocess=True)
