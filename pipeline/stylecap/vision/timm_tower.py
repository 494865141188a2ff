"""Any timm model as a backbone."""

import math
from pathlib import Path
from typing import Any

import timm
from huggingface_hub import try_to_load_from_cache
from timm.models._hub import save_for_hf
from torch import Tensor

from stylecap.store.grids import GRID_SIDE

CROPPED = 224


class TimmTower:
    margin = 256 / 224  # SACO resizes to 256 and cuts out 224
    grid_side = GRID_SIDE

    def __init__(self, name: str, pretrained: bool, local_files_only: bool = False) -> None:
        name, overlay = _in_cache(name, pretrained) if local_files_only else (name, None)
        self.network = timm.create_model(
            name, pretrained=pretrained, pretrained_cfg_overlay=overlay, num_classes=0
        )
        config = self.network.pretrained_cfg
        self.side: int = config["input_size"][-1] if config.get("fixed_input_size") else CROPPED
        self.mean, self.std, self.licence = config["mean"], config["std"], config.get("license")

    @staticmethod
    def maps(network: Any, pixels: Tensor) -> Tensor:
        """Feature maps [photos, width, side, side], from any layout that timm's models return."""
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


def _in_cache(name: str, pretrained: bool) -> tuple[str, dict[str, Any] | None]:
    """timm has no `local_files_only`, so its name or its config is pointed at the Hub's cache."""
    source, model = timm.models.parse_model_name(name)
    if source == "hf-hub":
        if pretrained:
            _cached_weights(model)
        return f"local-dir:{_cached_file(model, 'config.json').parent}", None
    config = timm.get_pretrained_cfg(model) if pretrained and not source else None
    if not (config and config.hf_hub_id):
        return name, None
    file = _cached_weights(config.hf_hub_id, config.hf_hub_filename)
    return name, {"file": str(file), "custom_load": file.suffix == ".npz"}


def _cached_weights(repository: str, filename: str | None = None) -> Path:
    """timm downloads the safetensors twin of a pickle where there is one."""
    filename = filename or "pytorch_model.bin"
    twin = filename.replace("pytorch_model", "model").replace(".bin", ".safetensors")
    return _cached_file(repository, twin, filename)


def _cached_file(repository: str, *filenames: str) -> Path:
    repository, _, revision = repository.partition("@")
    for filename in filenames:
        path = try_to_load_from_cache(repository, filename, revision=revision or None)
        if isinstance(path, str):
            return Path(path)
    raise FileNotFoundError(f"{filenames[0]} of {repository} has not been downloaded")
