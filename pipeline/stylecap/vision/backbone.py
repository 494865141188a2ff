"""Eq. 1 of SACO: any timm model as a 7x7 grid of features, read row first."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import timm
import torch
from PIL.Image import Image, Resampling
from torch import Tensor
from torch.nn import functional as F

from stylecap.hardware import uses_bf16
from stylecap.pretrained import from_hub
from stylecap.store.grids import Grid
from stylecap.vision.settings import FeatureSettings

GRID_SIDE = 7
RESIZED, CROPPED = 256, 224


class Backbone:
    def __init__(self, settings: FeatureSettings, device: torch.device) -> None:
        create = partial(
            timm.create_model, pretrained=settings.weights == "pretrained", num_classes=0
        )
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)  # random weights are the same in every run
            network = from_hub(settings.backbone, "features.backbone", create)
        self.network = network.eval().to(device, memory_format=torch.channels_last)
        self.device, self.bf16 = device, uses_bf16(settings.precision, device)
        config = network.pretrained_cfg
        self.side: int = config["input_size"][-1] if config.get("fixed_input_size") else CROPPED
        self.mean = torch.tensor(config["mean"], device=device)[:, None, None] * 255
        self.std = torch.tensor(config["std"], device=device)[:, None, None] * 255

    def crop(self, photo: Image, seed: int | None = None) -> Image:
        """Resizes to 256x256, and cuts 224x224 from the centre or from where `seed` says."""
        resized = round(self.side * RESIZED / CROPPED)
        left = top = (resized - self.side) // 2
        if seed is not None:
            left, top = np.random.default_rng(seed).integers(resized - self.side + 1, size=2)
        photo = photo.resize((resized, resized), Resampling.BICUBIC)
        return photo.crop((left, top, left + self.side, top + self.side))

    @torch.inference_mode()
    def __call__(self, crops: Sequence[Image]) -> Grid:
        pixels = torch.from_numpy(np.array(crops)).to(self.device).permute(0, 3, 1, 2)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            features = self.network.forward_features((pixels - self.mean) / self.std)
        grid = F.adaptive_avg_pool2d(self._as_map(features).float(), GRID_SIDE)  # [B, width, 7, 7]
        limit = torch.finfo(torch.float16).max
        return grid.flatten(2).mT.clamp(-limit, limit).half().contiguous().cpu().numpy()

    def _as_map(self, features: Tensor) -> Tensor:
        """[B, width, rows, columns], from any of the layouts that timm's models return."""
        if features.ndim == 3:  # a transformer's tokens, with class and register tokens in front
            side = math.isqrt(features.shape[1] - getattr(self.network, "num_prefix_tokens", 0))
            return features[:, -side * side :].mT.unflatten(2, (side, side))
        if features.shape[1] != self.network.num_features:  # channels last, as in Swin
            return features.permute(0, 3, 1, 2)
        return features
