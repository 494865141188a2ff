"""Vision models of transformers as backbones: SigLIP, and any such as DINOv2, ViT or CLIP's."""

import math
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from transformers import MODEL_MAPPING, AutoConfig, AutoImageProcessor, SiglipVisionModel

from stylecap.errors import StylecapError
from stylecap.hub import load_whole
from stylecap.store.grids import GRID_SIDE

PROBE = (40, 120, 220)  # a colour whose channels differ, to see what a processor does to each
POOLED_GAIN = 4  # between photos, the pooled vector varies a quarter as much as a patch does


class TransformersTower:
    """Any vision model whose photos need only be resized and standardised."""

    margin = 1.0
    grid_side = GRID_SIDE
    licence = None  # which transformers does not record

    def __init__(self, name: str, pretrained: bool, **hub: Any) -> None:
        whole = AutoConfig.from_pretrained(name, **hub)
        config = getattr(whole, "vision_config", whole)
        architecture = MODEL_MAPPING.get(type(config), None)
        sees = getattr(architecture, "main_input_name", None) == "pixel_values"
        # A detector returns its queries, and a masked autoencoder some patches in a random order.
        if not sees or config.is_encoder_decoder or hasattr(config, "mask_ratio"):
            raise StylecapError(
                f"features.backbone: `{name}` is a `{whole.model_type}` model, which gives no grid "
                "of a photo's features"
            )
        self.processor = AutoImageProcessor.from_pretrained(name, **hub)
        if pretrained:
            # A classifier's checkpoint has no pooler, and the grid does not pass through one.
            self.network = load_whole(
                architecture,
                name,
                lambda key: "pooler." in key,
                config=config,
                dtype=torch.float32,
                **hub,
            )
        else:
            self.network = architecture(config)

        photo = Image.new("RGB", (64, 64), PROBE)
        pixels = self.processor(photo, return_tensors="pt")["pixel_values"]
        self.side: int = min(pixels.shape[-2:])
        scales = getattr(self.processor, "do_normalize", False)
        self.mean = self.processor.image_mean if scales else (0.0, 0.0, 0.0)
        self.std = self.processor.image_std if scales else (1.0, 1.0, 1.0)
        ours = (torch.tensor(PROBE) / 255 - torch.tensor(self.mean)) / torch.tensor(self.std)
        if pixels.ndim != 4 or not torch.allclose(pixels[0, :, 0, 0], ours, atol=0.02):
            raise StylecapError(
                f"features.backbone: `{name}` needs more done to a photo than resizing it and "
                "standardising its colours"
            )
        with torch.no_grad():  # a model that cannot serve fails here, where the message names it
            self.maps(self.network.eval(), pixels[..., : self.side, : self.side])

    @staticmethod
    def maps(network: Any, pixels: Tensor) -> Tensor:
        features = network(pixel_values=pixels).last_hidden_state
        if features.ndim == 4:
            return features
        # Class and register tokens come before the patches, of which Swin has merged some.
        patch = getattr(network.config, "patch_size", 1)
        side = min(math.isqrt(features.shape[1]), pixels.shape[-1] // patch)
        return features[:, -side * side :].mT.unflatten(2, (side, side))

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.processor.save_pretrained(folder)

    @staticmethod
    def name_of(folder: Path) -> str:
        return str(folder)


class SiglipTower:
    """SigLIP's image tower (Zhai et al., 2023)."""

    mean = std = (0.5, 0.5, 0.5)
    margin = 1.0  # it was trained on whole photos, so none of the edge is cut
    grid_side = GRID_SIDE
    licence = None  # which transformers does not record

    def __init__(self, name: str, pretrained: bool, **hub: Any) -> None:
        if pretrained:
            self.network = load_whole(SiglipVisionModel, name, dtype=torch.float32, **hub)
        else:
            config = AutoConfig.from_pretrained(name, **hub)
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
    """Gives the pooling head the layout in which torch does not copy its weights for each patch."""
    return inputs[0].transpose(0, 1).contiguous().transpose(0, 1)
