"""A vision-language model's own visual tokens (SmolVLM's, or another Idefics3's) as a backbone."""

import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

from stylecap.errors import StylecapError
from stylecap.hub import load_whole

FAMILIES = ("idefics3", "smolvlm")  # of `model_type`


class VlmTower:
    margin = 1.0  # it was trained on whole photos
    grid_side = None  # its tokens are stored as they are, since its language model reads them
    licence = None  # which transformers does not record

    def __init__(self, name: str, pretrained: bool, size: int | None = None, **hub: Any) -> None:
        config = AutoConfig.from_pretrained(name, **hub)
        if config.model_type not in FAMILIES:
            raise StylecapError(
                f"features.backbone: `{name}` is a `{config.model_type}` model, and the `vlm` back "
                "end takes SmolVLM or another Idefics3"
            )
        self.side: int = size or config.vision_config.image_size
        if self.side % (stride := config.vision_config.patch_size * config.scale_factor):
            raise StylecapError(f"features.size: `{name}` needs a multiple of {stride}")
        self.processor = AutoProcessor.from_pretrained(name, **hub)
        self.mean = self.processor.image_processor.image_mean
        self.std = self.processor.image_processor.image_std
        if pretrained:
            self._whole = load_whole(AutoModelForImageTextToText, name, **hub)
        else:
            self._whole = AutoModelForImageTextToText.from_config(config)
        parts = {"vision": self._whole.model.vision_model, "connector": self._whole.model.connector}
        self._stored = self._whole.dtype
        self.network = nn.ModuleDict(parts).to(torch.float32)
        if config.vision_config.hidden_act == "gelu_pytorch_tanh":
            # The exact GELU is within 0.0005 of this one, and saves a third of a CPU's time.
            for layer in self.network.vision.encoder.layers:  # type: ignore[union-attr]
                layer.mlp.activation_fn = nn.GELU()

    @staticmethod
    def maps(network: Any, pixels: Tensor) -> Tensor:
        tokens = network.connector(network.vision(pixel_values=pixels).last_hidden_state)
        return tokens.mT.unflatten(2, (math.isqrt(tokens.shape[1]), -1))

    def save(self, folder: Path) -> None:
        """The whole model as it was published, so that a decoder can be read from there too."""
        self._whole.to(self._stored).save_pretrained(folder)
        self.processor.save_pretrained(folder)

    @staticmethod
    def name_of(folder: Path) -> str:
        return str(folder)
