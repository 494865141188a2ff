"""How well a caption fits its photo, with no reference: the cosine of SigLIP's two vectors."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoModel, AutoProcessor

from stylecap.errors import InputError, UnavailableError
from stylecap.hardware import autocast, compute_dtype, find_device, keep_freed_memory
from stylecap.pretrained import from_hub, load_whole
from stylecap.progress import track
from stylecap.settings import Device
from stylecap.store.media import middle, open_media
from stylecap.text.detokenize import detokenize
from stylecap.training.task import in_batches

KEY = "evaluate.relevance_model"
BATCH = 16


class Relevance:
    def __init__(
        self, name: str, files: Mapping[str, Path], device: Device, prompt: str = ""
    ) -> None:
        """`files` says where each photo is. The `prompt` goes before each text."""
        keep_freed_memory()
        self.files, self.device, self.prompt = files, find_device(device), prompt
        self.dtype = compute_dtype("auto", self.device)
        self.processor = from_hub(name, KEY, AutoProcessor.from_pretrained)
        network = from_hub(name, KEY, partial(load_whole, AutoModel, dtype=self.dtype))
        self.network: Any = network.eval().to(self.device)

    def __call__(self, photos: Sequence[str], texts: Sequence[str]) -> np.ndarray:
        """For each pair. Every distinct photo and text is encoded once."""
        if not set(photos) <= self.files.keys():
            raise UnavailableError("there are no photos")
        seen = self._vectors(self._of_photos, photos, "photos")
        texts = [detokenize(f"{self.prompt} {text}").lower().rstrip(".") for text in texts]
        read = self._vectors(self._of_texts, texts, "texts")
        return F.cosine_similarity(seen, read, dim=1).double().numpy()

    @torch.inference_mode()
    def _vectors(self, encode: Any, names: Sequence[str], unit: str) -> Tensor:
        distinct, rows = np.unique(names, return_inverse=True)
        batches = track(in_batches(distinct.tolist(), BATCH), f"relevance: {unit}", "batches")
        with autocast(self.device, self.dtype):
            return torch.cat([encode(batch).float().cpu() for batch in batches])[rows]

    def _of_photos(self, photos: Sequence[str]) -> Tensor:
        try:
            images = [middle(open_media(self.files[photo])) for photo in photos]
        except InputError as error:
            raise UnavailableError("the photos are not on this machine") from error
        inputs = self.processor(images=images, return_tensors="pt").to(self.device)
        return self.network.get_image_features(**inputs).pooler_output

    def _of_texts(self, texts: Sequence[str]) -> Tensor:
        """Padded to the full length, as SigLIP was trained."""
        inputs = self.processor(
            text=list(texts), padding="max_length", truncation=True, return_tensors="pt"
        )
        return self.network.get_text_features(**inputs.to(self.device)).pooler_output
