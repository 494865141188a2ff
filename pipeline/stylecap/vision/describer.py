"""A pretrained captioner, through transformers: one plain sentence for a photo."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from stylecap.config import DescribeSettings
from stylecap.hub import from_hub, load_whole
from stylecap.quantize import for_inference

KEY = "describe.model"
INT8_BATCH = 8
_PICTURE = r"(?:this|the) (?:image|picture|photo(?:graph)?)"
_OPENING = re.compile(
    rf"(?:in (?:the \w+ of )?{_PICTURE},? (?:(?:we|i|you) can (?:see|observe) )?"
    r"(?:there (?:is|are) )?"
    rf"|{_PICTURE} (?:shows|depicts|features|captures|is of) "
    r"|(?:this is )?an? (?:image|picture|photo(?:graph)?) of )(?=\w)",
    re.IGNORECASE,
)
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
        network = from_hub(name, KEY, partial(load_whole, AutoModelForImageTextToText))
        self.network: Any = for_inference(network, settings.precision, device)
        self.device, self.dtype = device, self.network.dtype
        # Integers add up exactly. With floats, the other photos of a batch could change a caption.
        self.batch_size = INT8_BATCH if (settings.precision, device.type) == ("int8", "cpu") else 1

    def __call__(self, photo: Image) -> str:
        return self.describe([photo])[0]

    @torch.inference_mode()
    def describe(self, photos: Sequence[Image]) -> list[str]:
        texts, size = [], self.batch_size
        for start in range(0, len(photos), size):
            inputs = self.inputs(photos[start : start + size], self.settings.prompt)
            limit = self.settings.max_tokens
            written = self.network.generate(**inputs, max_new_tokens=limit, do_sample=False)
            if "input_ids" in inputs and not self.network.config.is_encoder_decoder:
                written = written[:, inputs["input_ids"].shape[1] :]
            texts += self.processor.batch_decode(written, skip_special_tokens=True)
        sentences = map(first_sentence, texts)
        return list(map(without_opening, sentences) if self.settings.drop_openings else sentences)

    def inputs(self, photos: Sequence[Image], prompt: str) -> Any:
        text: dict[str, Any] = {"images": list(photos)}
        if getattr(self.processor, "chat_template", None):
            content = [{"type": "image"}, {"type": "text", "text": prompt}]
            chat = [{"role": "user", "content": content}]
            asked = self.processor.apply_chat_template(chat, add_generation_prompt=True)
            text = {"images": [[photo] for photo in photos], "text": [asked] * len(photos)}
        return self.processor(return_tensors="pt", **text).to(self.device, dtype=self.dtype)

    def save(self, folder: Path) -> None:
        self.processor.save_pretrained(folder)
        self.network.save_pretrained(folder)


def first_sentence(text: str) -> str:
    return " ".join(_SENTENCE_END.split(text.strip())[0].split())


def without_opening(sentence: str) -> str:
    if not (opening := _OPENING.match(sentence)):
        return sentence
    rest = sentence[opening.end() :]
    return rest[0].upper() + rest[1:]
