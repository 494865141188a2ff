"""Object detection by DETR (Carion et al., 2020), through transformers."""

import numpy as np
import torch
from PIL.Image import Image
from transformers import AutoConfig, AutoImageProcessor, AutoModelForObjectDetection

from stylecap.hardware import uses_bf16
from stylecap.pretrained import loading
from stylecap.store.cache import Arrays
from stylecap.vision.settings import ObjectSettings


class Detr:
    def __init__(self, settings: ObjectSettings, device: torch.device) -> None:
        size = {"shortest_edge": settings.size, "longest_edge": settings.size * 5 // 3}
        with loading(settings.model, "objects.model"):
            self.processor = AutoImageProcessor.from_pretrained(settings.model, size=size)
            if settings.weights == "pretrained":
                network = AutoModelForObjectDetection.from_pretrained(settings.model)
            else:
                config = AutoConfig.from_pretrained(settings.model)
                network = AutoModelForObjectDetection.from_config(config)
        self.network = network.eval().to(device, memory_format=torch.channels_last)
        self.device, self.bf16 = device, uses_bf16(settings.precision, device)
        self.most = settings.max_objects

    @torch.no_grad()
    def __call__(self, photo: Image) -> Arrays:
        """One photo at a time, since padding photos to one size changes what DETR finds."""
        pixels = self.processor(photo, return_tensors="pt")["pixel_values"]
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
