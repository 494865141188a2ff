"""Each method's way from photos to a decoder, through the same steps as the pipeline's stages."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from stylecap.baselines.network import Baseline
from stylecap.decoding.packing import read_writing
from stylecap.decoding.writer import Read
from stylecap.store.grids import Grid, GridBatch
from stylecap.store.media import Frames, middle
from stylecap.store.models import BACKBONE
from stylecap.updown.visuals import Seen, whole
from stylecap.vision.backbone import Backbone
from stylecap.vision.objects import load_detector
from stylecap.vision.pooling import pooled_detections, pooled_grids
from stylecap.vision.settings import DescribeSettings, FeatureSettings, ObjectSettings

if TYPE_CHECKING:
    from stylecap.saco.network import Saco

Look = Callable[[Mapping[str, Frames]], Read]  # sees photos once, for every style to be asked for


def saco_look(folder: Path, device: torch.device) -> Look:
    from stylecap.saco.network import Saco

    network = Saco.load(folder).to_write(device)
    if size := read_writing(folder)[0].photo_size:
        network.features = {**network.features, "size": size}
    return _grid_look(network, saco_backbone(folder), device)


def baseline_look(folder: Path, device: torch.device) -> Look:
    return _grid_look(Baseline.load(folder).to(device), saved_backbone(folder), device)


def _grid_look(network: "Saco | Baseline", saved: Path | None, device: torch.device) -> Look:
    grids_of = _grid_maker(network.features, saved, device)

    def look(photos: Mapping[str, Frames]) -> Read:
        return partial(network.read, grids=GridBatch([*photos], grids_of([*photos.values()])))

    return look


def memcap_look(folder: Path, device: torch.device) -> Look:
    from stylecap.memcap.network import Memcap
    from stylecap.memcap.photo_reader import PhotoReader, UpDownDescriber

    network, reader = Memcap.load(folder).to(device), PhotoReader.load(folder)
    describe: Callable[[Sequence[Frames]], list[str]]
    if isinstance(describer := reader.describer, UpDownDescriber):
        see = _seer(describer.network.to(device).source, folder, device)
        describe = partial(describer, see=see)
    else:
        describe = _pretrained_describer(describer, folder, device)

    def look(photos: Mapping[str, Frames]) -> Read:
        graphs = reader.graphs(describe([*photos.values()]))
        return partial(network.read_photos, graphs=dict(zip(photos, graphs, strict=True)))

    return look


LOOKS = {"saco": saco_look, "memcap": memcap_look, "baseline": baseline_look}


def saved_backbone(folder: Path) -> Path | None:
    return folder / BACKBONE if (folder / BACKBONE).is_dir() else None


def saco_backbone(folder: Path) -> Path | None:
    """A vision-language model must see at the revision at which it reads."""
    from stylecap.saco.network import base_of

    base = base_of(folder)
    return base.folder() if base and base.kind == "vlm" else saved_backbone(folder)


def _grid_maker(
    settings: Mapping[str, Any], saved: Path | None, device: torch.device
) -> Callable[[Sequence[Frames]], Grid]:
    backbone = Backbone(FeatureSettings(**settings), device, saved)
    return partial(pooled_grids, backbone)


def _pretrained_describer(
    settings: Mapping[str, Any], folder: Path, device: torch.device
) -> Callable[[Sequence[Frames]], list[str]]:
    from stylecap.vision.describer import Describer

    describer = Describer(DescribeSettings(**settings), device, saved_backbone(folder))
    return lambda photos: [describer(middle(frames)) for frames in photos]


def _seer(
    source: Mapping[str, Any], folder: Path, device: torch.device
) -> Callable[[Sequence[Frames]], Seen]:
    if source["reads"] == "features":
        grids_of = _grid_maker(source["settings"], saved_backbone(folder), device)
        return lambda photos: whole(grids_of(photos))
    settings = ObjectSettings(**source["settings"])
    detector = load_detector(settings, device, saved_backbone(folder))

    def see(photos: Sequence[Frames]) -> Seen:
        detections = pooled_detections(detector, photos, settings.max_objects)
        found = [each["regions"] for each in detections]
        padded = [np.pad(own, [(0, settings.max_objects - len(own)), (0, 0)]) for own in found]
        return Seen(np.stack(padded), np.array([len(own) for own in found]))

    return see
