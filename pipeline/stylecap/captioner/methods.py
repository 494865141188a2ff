"""Each method's way from photos to a decoder, through the same steps as the pipeline's stages."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from PIL.Image import Image

from stylecap.baselines.network import Baseline
from stylecap.decoding.decoder import Decoder
from stylecap.store.grids import Grid
from stylecap.store.results import Request
from stylecap.updown.visuals import Seen, whole
from stylecap.vision.backbone import Backbone
from stylecap.vision.objects import load_detector
from stylecap.vision.settings import FeatureSettings, ObjectSettings

if TYPE_CHECKING:
    from stylecap.saco.network import Saco

Reader = Callable[[Sequence[Image], str], Decoder]  # of photos and a style


def saco_reader(folder: Path, device: torch.device) -> Reader:
    from stylecap.saco.network import Saco

    return _grid_reader(Saco.load(folder).to(device), device)


def baseline_reader(folder: Path, device: torch.device) -> Reader:
    return _grid_reader(Baseline.load(folder).to(device), device)


def _grid_reader(network: "Saco | Baseline", device: torch.device) -> Reader:
    grids_of = _grid_maker(network.features, device)

    def read(photos: Sequence[Image], style: str) -> Decoder:
        grids = {str(number): grid for number, grid in enumerate(grids_of(photos))}
        return network.read([Request(name, style) for name in grids], grids)

    return read


def memcap_reader(folder: Path, device: torch.device) -> Reader:
    from stylecap.memcap.network import Memcap
    from stylecap.memcap.photo_reader import PhotoReader

    network, reader = Memcap.load(folder).to(device), PhotoReader.load(folder)
    see = _seer(reader.updown.to(device).source, device)

    def read(photos: Sequence[Image], style: str) -> Decoder:
        _, graphs = reader(photos, see)
        return network.read(graphs, [style] * len(graphs))

    return read


READERS = {"saco": saco_reader, "memcap": memcap_reader, "baseline": baseline_reader}


def _grid_maker(
    settings: Mapping[str, Any], device: torch.device
) -> Callable[[Sequence[Image]], Grid]:
    backbone = Backbone(FeatureSettings(**settings), device)
    return lambda photos: backbone([backbone.crop(photo) for photo in photos])


def _seer(source: Mapping[str, Any], device: torch.device) -> Callable[[Sequence[Image]], Seen]:
    if source["reads"] == "features":
        grids_of = _grid_maker(source["settings"], device)
        return lambda photos: whole(grids_of(photos))
    settings = ObjectSettings(**source["settings"])
    detector = load_detector(settings, device)

    def see(photos: Sequence[Image]) -> Seen:
        found = [detector(photo)["regions"] for photo in photos]
        padded = [np.pad(own, [(0, settings.max_objects - len(own)), (0, 0)]) for own in found]
        return Seen(np.stack(padded), np.array([len(own) for own in found]))

    return see
