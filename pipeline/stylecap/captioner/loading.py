"""Opens a model as an image encoder and a writer, which take the same steps as the stages do."""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from stylecap.baselines.model import Baseline
from stylecap.baselines.updown import ImageFeatures, grid_features
from stylecap.captioner.folder import check_folder
from stylecap.config import DescribeSettings, FeatureSettings, ObjectSettings
from stylecap.decode.candidates import Read
from stylecap.decode.writer import Writer
from stylecap.errors import InputError
from stylecap.hub import announce_downloads
from stylecap.packing import read_writing
from stylecap.store.grids import Grid, GridBatch
from stylecap.store.manifest import FACTUAL
from stylecap.store.media import Frames, middle
from stylecap.store.models import BACKBONE, CONFIG, VOICE, read_config
from stylecap.vision.backbone import Backbone
from stylecap.vision.objects import load_detector
from stylecap.vision.pooling import pooled_detections, pooled_grids

if TYPE_CHECKING:
    from stylecap.baselines.updown import UpDown
    from stylecap.memcap.voice.writer import VoiceWriter
    from stylecap.saco.model import Saco
    from stylecap.vision.describer import Describer


# An image encoder runs once on a batch of named photos. The writer reads its result for each style.
ImageEncoder = Callable[[Mapping[str, Frames]], Any]

CACHED_DESCRIPTIONS = 1000


@dataclass(frozen=True)
class DescribingEncoder:
    """MemCap's image encoder. It describes a photo in a sentence first, so it also takes text."""

    describe: Callable[[Sequence[Frames]], list[str]]
    read: Callable[[Mapping[str, str]], Any]

    def __call__(self, photos: Mapping[str, Frames]) -> Any:
        return self.read(dict(zip(photos, self.describe([*photos.values()]), strict=True)))


def open_model(
    folder: Path, device: torch.device
) -> tuple[ImageEncoder, list[str], "Writer | VoiceWriter"]:
    """Returns the model's image encoder, its styles and its writer."""
    check_folder(folder)
    config = read_config(folder)
    if (method := config["method"]) == VOICE:
        from stylecap.memcap.photo_reader import pretrained_describer
        from stylecap.memcap.voice.model import Voice
        from stylecap.memcap.voice.writer import VoiceWriter

        describe, (settings, _) = pretrained_describer(folder), read_writing(folder)
        if not (describe and settings.drafts):
            raise InputError(folder, "an early phase's model: `models/memcap` is the finished one")
        voice = Voice.load(folder, device)
        names = voice.settings.model, voice.settings.embedder, voice.settings.checker
        announce_downloads([*names, str(saved_backbone(folder) or describe["model"])])
        encoder = voice_encoder(describe, saved_backbone(folder), device)
        return encoder, voice.styles, VoiceWriter(settings, voice)
    encoders = {"saco": saco_encoder, "memcap": memcap_encoder, "baseline": baseline_encoder}
    if method not in encoders:
        cause = f"a `{method}` model is only a part of another, and writes no style"
        raise InputError(folder, cause)
    writer = Writer(*read_writing(folder), method == "memcap" or FACTUAL in config["styles"])
    return encoders[method](folder, device), config["styles"], writer


def saco_encoder(folder: Path, device: torch.device) -> ImageEncoder:
    from stylecap.saco.model import Saco

    network = Saco.load(folder).to_write(device)
    tokens = read_config(folder).get("tokens") or {}
    if tokens and np.hstack([*tokens.values()]).max() >= len(network.vocabulary):
        raise InputError(folder / CONFIG, "`tokens` has a number beyond the vocabulary")
    if size := read_writing(folder)[0].photo_size:
        network.features = {**network.features, "size": size}
    return _grid_encoder(network, folder, saco_backbone(folder), device)


def baseline_encoder(folder: Path, device: torch.device) -> ImageEncoder:
    return _grid_encoder(Baseline.load(folder).to(device), folder, saved_backbone(folder), device)


def memcap_encoder(folder: Path, device: torch.device) -> ImageEncoder:
    from stylecap.memcap.describe import UpDownDescriber
    from stylecap.memcap.model import Memcap
    from stylecap.memcap.photo_reader import PhotoReader

    network, reader = Memcap.load(folder).to(device), PhotoReader.load(folder)

    def read(texts: Mapping[str, str]) -> Read:
        graphs = reader.graphs([*texts.values()])
        return partial(network.read_photos, graphs=dict(zip(texts, graphs, strict=True)))

    if isinstance(describer := reader.describer, UpDownDescriber):
        extract = _updown_extractor(describer.network.to(device), folder, device)
        return DescribingEncoder(lambda photos: describer(photos, extract), read)
    return DescribingEncoder(_PretrainedDescriber(describer, saved_backbone(folder), device), read)


def voice_encoder(
    describe: Mapping[str, Any], saved: Path | None, device: torch.device
) -> ImageEncoder:
    return DescribingEncoder(_PretrainedDescriber(describe, saved, device), dict)


def saved_backbone(folder: Path) -> Path | None:
    return folder / BACKBONE if (folder / BACKBONE).is_dir() else None


def saco_backbone(folder: Path) -> Path | None:
    """A vision-language model must encode photos at the revision of its decoder."""
    from stylecap.saco.storage import base_of

    base = base_of(folder)
    return base.folder() if base and base.kind == "vlm" else saved_backbone(folder)


def _grid_encoder(
    network: "Saco | Baseline", folder: Path, saved: Path | None, device: torch.device
) -> ImageEncoder:
    grids_of = _grid_extractor(network.features, network.feature_width, folder, saved, device)

    def encode(photos: Mapping[str, Frames]) -> Read:
        return partial(network.read, grids=GridBatch([*photos], grids_of([*photos.values()])))

    return encode


def _grid_extractor(
    settings: Mapping[str, Any], width: int, folder: Path, saved: Path | None, device: torch.device
) -> Callable[[Sequence[Frames]], Grid]:
    backbone = Backbone(FeatureSettings(**settings), device, saved)

    def grids_of(photos: Sequence[Frames]) -> Grid:
        grids = pooled_grids(backbone, photos)
        if grids.shape[-1] != width:
            cause = f"its backbone gives {grids.shape[-1]} features, but it was trained on {width}"
            raise InputError(folder, cause)
        return grids

    return grids_of


def _updown_extractor(
    network: "UpDown", folder: Path, device: torch.device
) -> Callable[[Sequence[Frames]], ImageFeatures]:
    source, saved = network.source, saved_backbone(folder)
    if source["reads"] == "features":
        grids_of = _grid_extractor(source["settings"], network.width, folder, saved, device)
        return lambda photos: grid_features(grids_of(photos))
    settings = ObjectSettings(**source["settings"])
    detector = load_detector(settings, device, saved)

    def extract(photos: Sequence[Frames]) -> ImageFeatures:
        detections = pooled_detections(detector, photos, settings.max_objects)
        found = [each["regions"] for each in detections]
        padded = [np.pad(own, [(0, settings.max_objects - len(own)), (0, 0)]) for own in found]
        return ImageFeatures(np.stack(padded), np.array([len(own) for own in found]))

    return extract


class _PretrainedDescriber:
    """Loads its model for the first photo, and caches the latest descriptions."""

    def __init__(
        self, settings: Mapping[str, Any], saved: Path | None, device: torch.device
    ) -> None:
        self._arguments = DescribeSettings(**settings), device, saved
        self._cached: dict[str, str] = {}
        self._lock = threading.Lock()

    @cached_property
    def _describer(self) -> "Describer":
        from stylecap.vision.describer import Describer

        return Describer(*self._arguments)

    def __call__(self, media: Sequence[Frames]) -> list[str]:
        photos = list(map(middle, media))
        keys = [f"{photo.size}{hashlib.sha256(photo.tobytes()).hexdigest()}" for photo in photos]
        with self._lock:
            if new := {k: p for k, p in zip(keys, photos, strict=True) if k not in self._cached}:
                self._cached |= zip(new, self._describer.describe([*new.values()]), strict=True)
            texts = [self._cached[key] for key in keys]
            self._cached = dict([*self._cached.items()][-CACHED_DESCRIPTIONS:])
        return texts
