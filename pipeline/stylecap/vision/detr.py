"""Object detection by DETR (Carion et al., 2020), through transformers."""

import math
from functools import partial

import numpy as np
import torch
from PIL.Image import Image
from transformers import AutoConfig, AutoImageProcessor, AutoModelForObjectDetection

from stylecap.hardware import uses_bf16
from stylecap.pretrained import from_hub
from stylecap.store.cache import Arrays
from stylecap.vision.settings import ObjectSettings

MOST_ELONGATED = 32  # a thinner photo is stretched, or resizing would leave it no pixels


class Detr:
    def __init__(self, settings: ObjectSettings, device: torch.device) -> None:
        size = {"shortest_edge": settings.size, "longest_edge": settings.size * 5 // 3}
        load = partial(from_hub, settings.model, "objects.model")
        self.processor = load(partial(AutoImageProcessor.from_pretrained, size=size))
        if settings.weights == "pretrained":
            network = load(AutoModelForObjectDetection.from_pretrained)
        else:
            network = load(_with_random_weights)
        self.network = network.eval().to(device, memory_format=torch.channels_last)
        self.device, self.bf16 = device, uses_bf16(settings.precision, device)
        self.most = settings.max_objects

    @torch.no_grad()
    def __call__(self, photo: Image) -> Arrays:
        """One photo at a time, since padding photos to one size changes what DETR finds."""
        least = math.ceil(max(photo.size) / MOST_ELONGATED)
        shown = photo.resize((max(photo.width, least), max(photo.height, least)))
        pixels = self.processor(shown, return_tensors="pt")["pixel_values"]
        pixels = pixels.to(self.device, memory_format=torch.channels_last)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
            output = self.network(pixel_values=pixels)
        output.logits, output.pred_boxes = output.logits.float(), output.pred_boxes.float()
        (found,) = self.processor.post_process_object_detection(
            output, threshold=0, target_sizes=[(photo.height, photo.width)]
        )
        best = found["scores"].argsort(descending=True, stable=True)[: self.most]
        names = self.network.config.id2label
        return {
            "tags": np.array([names[label] for label in found["labels"][best].tolist()], str),
            "scores": found["scores"][best].cpu().numpy(),
            "boxes": found["boxes"][best].cpu().numpy(),
        }


def _with_random_weights(name: str) -> torch.nn.Module:
    return AutoModelForObjectDetection.from_config(AutoConfig.from_pretrained(name))
