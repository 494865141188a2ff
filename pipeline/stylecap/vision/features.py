"""The `features` stage: grids of all photos, through the cache, into one HDF5 file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from stylecap import distributed
from stylecap.batching import in_batches
from stylecap.config import Device, FeatureSettings
from stylecap.hardware import device_key, find_device, keep_freed_memory, within_memory
from stylecap.hub import weights_digest
from stylecap.store.cache import Arrays, cache_root, code_digest, key_of, sources_of
from stylecap.store.grids import GridBatch, write_grids
from stylecap.store.manifest import Photo, Request
from stylecap.store.media import Frames
from stylecap.store.photos import decode_photo
from stylecap.vision.backbone import Backbone
from stylecap.vision.kernels import fused
from stylecap.vision.per_photo import View, cached_results, open_prepared
from stylecap.vision.pooling import pooled_grids


def extract_features(
    photos: Sequence[Photo],
    root: Path,
    out: Path,
    settings: FeatureSettings,
    crop_seed: int,
    device: Device,
) -> None:
    """Writes each photo's grid to `out`. Training photos also get `settings.crops` random crops."""
    keep_freed_memory()
    backbone = Backbone(settings, find_device(device))

    def compute(views: Sequence[View], media: Sequence[Frames]) -> list[Arrays]:
        grids = pooled_grids(backbone, media, [view.crop_seed for view in views])
        return [{"grid": grid} for grid in grids]

    cropped = [photo.split == "train" for photo in photos]
    views = []
    for photo, with_crops in zip(photos, cropped, strict=True):
        seeds = [key_of(crop_seed, photo.sha256, k) for k in range(settings.crops * with_crops)]
        views += [View(photo), *(View(photo, int(seed, 16)) for seed in seeds)]

    code = code_digest(*sources_of(Backbone, type(backbone.tower), fused, decode_photo))
    model = settings.backbone, weights_digest(backbone.network), str(backbone.dtype)
    sides = backbone.tower.side, backbone.tower.grid_side
    key = key_of(*model, *sides, code, *device_key(backbone.device))
    folder, size = cache_root() / "features" / key, settings.batch_size
    with within_memory("lower `features.batch_size`"):
        results = cached_results(views, root, folder, compute, size, "features", backbone.device)
    if not distributed.is_main_process():
        return
    grids = (result["grid"] for result in results)
    ids = [photo.id for photo in photos]
    write_grids(out, ids, cropped, settings.crops, grids, settings.model_dump())


class FreshGrids:
    """Computes grids on demand, where a model needs another size than `Grids` stores."""

    def __init__(
        self, photos: Sequence[Photo], root: Path, settings: FeatureSettings, device: torch.device
    ) -> None:
        self.photos, self.root = {photo.id: photo for photo in photos}, root
        self.backbone, self.batch_size = Backbone(settings, device), settings.batch_size
        self.last = GridBatch([], np.empty(0, np.float16))  # since guidance reads a batch twice

    def of(self, requests: Sequence[Request]) -> GridBatch:
        names, size = list(dict.fromkeys(request.photo for request in requests)), self.batch_size
        if names != self.last.photos:
            batches = in_batches(names, size)
            media = ([open_prepared(self.photos[n], self.root) for n in some] for some in batches)
            grids = [pooled_grids(self.backbone, some) for some in media]
            self.last = GridBatch(names, np.concatenate(grids))
        return self.last
