"""Eq. 1 of SACO: a frozen image encoder turns a photo into a grid of features, row by row.

Each value of `features.backend` has a tower class, which wraps one library's networks.
"""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL.Image import Image, Resampling
from torch.nn import functional as F

from stylecap.config import FeatureSettings
from stylecap.errors import StylecapError, UnavailableError
from stylecap.hardware import autocast, compute_dtype
from stylecap.hub import from_hub
from stylecap.store.grids import Grid
from stylecap.vision.kernels import fused

CROP_MARGIN = 256 / 224  # the room that a random crop has to move in
KEY = "features.backbone"
TAKES = {
    "timm": "a name such as resnet50.a1_in1k or hf-hub:timm/resnet50.a1_in1k",
    "transformers": "a Hugging Face vision model such as facebook/dinov2-small",
    "siglip": "a SigLIP such as google/siglip-base-patch16-224",
    "vlm": "a SmolVLM such as HuggingFaceTB/SmolVLM-256M-Instruct",
}


class Backbone:
    def __init__(
        self, settings: FeatureSettings, device: torch.device, saved: Path | None = None
    ) -> None:
        """`saved` is a folder that `tower.save` wrote, to read in place of the named model."""
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)  # random weights are the same in every run
            self.tower: Any = load_tower(settings, saved)
        self.network = self.tower.network.eval().to(device, memory_format=torch.channels_last)
        self.device, self.dtype = device, compute_dtype(settings.precision, device)
        self.mean = torch.tensor(self.tower.mean, device=device).expand(3)[:, None, None] * 255
        self.std = torch.tensor(self.tower.std, device=device).expand(3)[:, None, None] * 255

    def crop(self, photo: Image, seed: int | None = None) -> Image:
        """Resizes to a square, and cuts the network's input from its centre or as `seed` says."""
        side = self.tower.side
        resized = round(side * (self.tower.margin if seed is None else CROP_MARGIN))
        left = top = (resized - side) // 2
        if seed is not None:
            left, top = np.random.default_rng(seed).integers(resized - side + 1, size=2)
        photo = photo.resize((resized, resized), Resampling.BICUBIC)
        return photo.crop((left, top, left + side, top + side))

    @torch.inference_mode()
    def __call__(self, crops: Sequence[Image]) -> Grid:
        pixels = torch.from_numpy(np.array(crops)).to(self.device).permute(0, 3, 1, 2)
        with autocast(self.device, self.dtype):
            maps = self.tower.maps(self._fused, (pixels - self.mean) / self.std)
        side = self.tower.grid_side or maps.shape[-1]
        grid = F.adaptive_avg_pool2d(maps.float(), side)  # [B, width, side, side]
        limit = torch.finfo(torch.float16).max
        return grid.flatten(2).mT.clamp(-limit, limit).half().contiguous().cpu().numpy()

    @cached_property
    def _fused(self) -> torch.nn.Module:
        return fused(self.network, self.device, self.dtype)


def tower_of(settings: FeatureSettings) -> Any:
    """A tower gives `maps` [photos, width, rows, columns] of square pixels, and can be saved."""
    if settings.backend == "transformers":
        from stylecap.vision.transformers_towers import TransformersTower

        return TransformersTower
    if settings.backend == "siglip":
        from stylecap.vision.transformers_towers import SiglipTower

        return SiglipTower
    if settings.backend == "vlm":
        from stylecap.vision.vlm import VlmTower

        return VlmTower
    from stylecap.vision.timm_tower import TimmTower

    return TimmTower


def load_tower(settings: FeatureSettings, saved: Path | None) -> Any:
    tower = tower_of(settings)
    options = {"size": settings.size} if settings.size else {}
    if saved:
        return from_hub(tower.name_of(saved), KEY, partial(tower, pretrained=True, **options))
    name = settings.backbone
    if settings.backend == "timm" and "/" in name and ":" not in name:
        # timm's own advice is to put hf-hub: in front, which serves only a model of timm's.
        raise UnavailableError(f"{KEY}: `{name}` is not a timm name. {_kinds('timm')}")
    create = partial(tower, pretrained=settings.weights == "pretrained", **options)
    try:
        return from_hub(name, KEY, create)
    except StylecapError as error:
        if str(error).startswith(KEY):
            error.args = (f"{str(error).rstrip('. ')}. {_kinds(settings.backend)}",)
        raise


def _kinds(backend: str) -> str:
    others = "; ".join(f"`{name}` for {kind}" for name, kind in TAKES.items() if name != backend)
    own = TAKES.get(backend, "no model")
    return f"`features.backend: {backend}` takes {own}. Set it to {others}."
