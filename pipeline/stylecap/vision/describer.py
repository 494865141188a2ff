"""A pretrained captioner, through transformers: one plain sentence for a photo."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from stylecap.hardware import compute_dtype
from stylecap.pretrained import from_hub, load_whole
from stylecap.vision.settings import DescribeSettings

KEY = "describe.model"
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])\s+(?=[A-Z])|\n")


class Describer:
    """A chat model is asked `prompt`. One that only captions, such as BLIP, is asked nothing."""

    def __init__(
        self, settings: DescribeSettings, device: torch.device, saved: Path | None = None
    ) -> None:
        """`saved` is a folder that `save` wrote, to read in place of the named model."""
        name, self.settings = str(saved or settings.model), settings
        self.processor = from_hub(name, KEY, AutoProcessor.from_pretrained)
        if hasattr(self.processor.image_processor, "do_image_splitting"):
            self.processor.image_processor.do_image_splitting = False  # or it sees up to 17 tiles
        self.device, self.dtype = device, compute_dtype(settings.precision, device)
        network = from_hub(name, KEY, partial(load_whole, AutoModelForImageTextToText))
        self.network: Any = network.eval().to(device, self.dtype)

    @torch.inference_mode()
    def __call__(self, photo: Image) -> str:
        """One photo at a time, so that no other photo can change its caption."""
        inputs = self.inputs(photo, self.settings.prompt)
        limit = self.settings.max_tokens
        written = self.network.generate(**inputs, max_new_tokens=limit, do_sample=False)[0]
        if "input_ids" in inputs and not self.network.config.is_encoder_decoder:
            written = written[inputs["input_ids"].shape[1] :]
        return first_sentence(self.processor.decode(written, skip_special_tokens=True))

    def inputs(self, photo: Image, prompt: str) -> Any:
        text = {}
        if getattr(self.processor, "chat_template", None):
            content = [{"type": "image"}, {"type": "text", "text": prompt}]
            chat = [{"role": "user", "content": content}]
            text["text"] = self.processor.apply_chat_template(chat, add_generation_prompt=True)
        inputs = self.processor(images=[photo], return_tensors="pt", **text)
        return inputs.to(self.device, dtype=self.dtype)

    def save(self, folder: Path) -> None:
        self.processor.save_pretrained(folder)
        self.network.save_pretrained(folder)


def first_sentence(text: str) -> str:
    return " ".join(_SENTENCE_END.split(text.strip())[0].split())
