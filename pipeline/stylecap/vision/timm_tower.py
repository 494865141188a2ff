"""Any timm model as a backbone."""

import math
from pathlib import Path
from typing import Any

import timm
from timm.models._hub import save_for_hf
from torch import Tensor

from stylecap.store.grids import GRID_SIDE

CROPPED = 224


class TimmTower:
    margin = 256 / 224  # SACO resizes to 256 and cuts out 224
    grid_side = GRID_SIDE

    def __init__(self, name: str, pretrained: bool) -> None:
        self.network = timm.create_model(name, pretrained=pretrained, num_classes=0)
        config = self.network.pretrained_cfg
        self.side: int = config["input_size"][-1] if config.get("fixed_input_size") else CROPPED
        self.mean, self.std, self.licence = config["mean"], config["std"], config.get("license")

    @staticmethod
    def maps(network: Any, pixels: Tensor) -> Tensor:
        """From any of the layouts that timm's models return."""
        features = network.forward_features(pixels)
        if features.ndim == 3:  # a transformer's tokens, with class and register tokens in front
            side = math.isqrt(features.shape[1] - getattr(network, "num_prefix_tokens", 0))
            return features[:, -side * side :].mT.unflatten(2, (side, side))
        if features.shape[1] != network.num_features:  # channels last, as in Swin
            return features.permute(0, 3, 1, 2)
        return features

    def save(self, folder: Path) -> None:
        save_for_hf(self.network, str(folder), safe_serialization=True)

    @staticmethod
    def name_of(folder: Path) -> str:
        return f"local-dir:{folder}"
