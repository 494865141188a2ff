"""SigLIP's image tower (Zhai et al., 2023) as a backbone, through transformers."""

import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, SiglipVisionModel

from stylecap.pretrained import load_whole
from stylecap.store.grids import GRID_SIDE

POOLED_GAIN = 4  # between photos, the pooled vector varies a quarter as much as a patch does


class SiglipTower:
    mean = std = (0.5, 0.5, 0.5)
    margin = 1.0  # it was trained on whole photos, so none of the edge is cut
    grid_side = GRID_SIDE
    licence = None  # which transformers does not record

    def __init__(self, name: str, pretrained: bool) -> None:
        if pretrained:
            self.network = load_whole(SiglipVisionModel, name, dtype=torch.float32)
        else:
            config = AutoConfig.from_pretrained(name)
            self.network = SiglipVisionModel(getattr(config, "vision_config", config))
        self.side: int = self.network.config.image_size
        self.network.head.register_forward_pre_hook(_patches_first)

    @staticmethod
    def maps(network: Any, pixels: Tensor) -> Tensor:
        """Each patch, joined by the pooled vector that SigLIP matches with text."""
        output = network(pixel_values=pixels)
        patches, pooled = output.last_hidden_state, POOLED_GAIN * output.pooler_output
        both = torch.cat([patches, pooled[:, None].expand_as(patches)], dim=2)
        return both.mT.unflatten(2, (math.isqrt(patches.shape[1]), -1))

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)

    @staticmethod
    def name_of(folder: Path) -> str:
        return str(folder)


def _patches_first(_: torch.nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
    """The layout that the pooling head reads; in any other, torch copies its weights per patch."""
    return inputs[0].transpose(0, 1).contiguous().transpose(0, 1)
