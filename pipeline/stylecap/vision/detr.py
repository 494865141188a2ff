"""Object detection by DETR (Carion et al., 2020), through transformers."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor
from transformers import AutoConfig, AutoImageProcessor, AutoModelForObjectDetection

from stylecap.config import ObjectSettings
from stylecap.hardware import autocast, compute_dtype
from stylecap.hub import from_hub, load_whole
from stylecap.store.cache import Arrays, sources_of
from stylecap.vision.kernels import fused

MOST_ELONGATED = 32  # a thinner photo is stretched, or resizing would leave it no pixels


class Detr:
    def __init__(self, settings: ObjectSettings, device: torch.device) -> None:
        size = {"shortest_edge": settings.size, "longest_edge": settings.size * 5 // 3}
        load = partial(from_hub, settings.model, "objects.model")
        self.processor = load(partial(AutoImageProcessor.from_pretrained, size=size))
        if settings.weights == "pretrained":
            network = load(partial(load_whole, AutoModelForObjectDetection))
        else:
            network = load(_with_random_weights)
        self.network = network.eval().to(device, memory_format=torch.channels_last)
        self.device, self.dtype = device, compute_dtype(settings.precision, device)
        self.most, self.sources = settings.max_objects, sources_of(Detr, fused)

    @torch.inference_mode()
    def __call__(self, photos: Sequence[Image]) -> list[Arrays]:
        """Only photos of one shape go in together, since padding changes what DETR finds."""
        pixels = list(map(self._pixels, photos))
        shapes: dict[torch.Size, list[int]] = defaultdict(list)
        for number, own in enumerate(pixels):
            shapes[own.shape].append(number)
        found: dict[int, Arrays] = {}
        for alike in shapes.values():
            batch = torch.cat([pixels[number] for number in alike])
            sizes = [(photos[number].height, photos[number].width) for number in alike]
            found.update(zip(alike, self._detect(batch, sizes), strict=True))
        return [found[number] for number in range(len(photos))]

    def _pixels(self, photo: Image) -> Tensor:
        least = math.ceil(max(photo.size) / MOST_ELONGATED)
        shown = photo.resize((max(photo.width, least), max(photo.height, least)))
        return self.processor(shown, return_tensors="pt")["pixel_values"]

    def _detect(self, pixels: Tensor, sizes: list[tuple[int, int]]) -> list[Arrays]:
        pixels = pixels.to(self.device, memory_format=torch.channels_last)
        with autocast(self.device, self.dtype):
            output = self._fused(pixel_values=pixels)
        output.logits, output.pred_boxes = output.logits.float(), output.pred_boxes.float()
        found = self.processor.post_process_object_detection(output, 0, sizes)
        return list(map(self._best, found))

    def _best(self, found: dict[str, Tensor]) -> Arrays:
        best = found["scores"].argsort(descending=True, stable=True)[: self.most]
        names = self.network.config.id2label
        return {
            "tags": np.array([names[label] for label in found["labels"][best].tolist()], str),
            "scores": found["scores"][best].cpu().numpy(),
            "boxes": found["boxes"][best].cpu().numpy(),
        }

    @cached_property
    def _fused(self) -> torch.nn.Module:
        return fused(self.network, self.device, self.dtype)


def _with_random_weights(name: str, **hub: bool) -> torch.nn.Module:
    return AutoModelForObjectDetection.from_config(AutoConfig.from_pretrained(name, **hub))
