"""Two small encoders: one that embeds a content, and one that checks a caption against it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F
from transformers import AutoModel, AutoModelForSequenceClassification

from stylecap.errors import StylecapError
from stylecap.pretrained import from_hub, load_tokenizer, load_whole
from stylecap.training.task import in_batches

BATCH, MAX_TOKENS = 32, 128


class _Encoder:
    def __init__(self, name: str, key: str, load: Any, device: torch.device) -> None:
        tokenizer = partial(load_tokenizer, split_special_tokens=True)
        self.tokenizer, self.device = from_hub(name, key, tokenizer), device
        self.network: Any = from_hub(name, key, load).eval().to(device)

    def save(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder)
        self.network.save_pretrained(folder)

    def _tokens(self, *texts: Sequence[str]) -> Any:
        options = {"padding": True, "truncation": True, "max_length": MAX_TOKENS}
        return self.tokenizer(*map(list, texts), return_tensors="pt", **options).to(self.device)


class Embedder(_Encoder):
    """A sentence-transformers model: the mean of its tokens, at unit length."""

    def __init__(self, name: str, device: torch.device) -> None:
        load = partial(load_whole, AutoModel, fresh=lambda key: key.startswith("pooler."))
        super().__init__(name, "memcap.writer.embedder", load, device)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        vectors = []
        for batch in in_batches(texts, BATCH):
            tokens = self._tokens(batch)
            states = self.network(**tokens).last_hidden_state.float()
            vectors.append(F.normalize((states * tokens.attention_mask[..., None]).sum(dim=1)))
        return torch.cat(vectors).cpu().numpy()


class Checker(_Encoder):
    """A model of natural language inference."""

    def __init__(self, name: str, device: torch.device) -> None:
        key, load = "memcap.writer.checker", partial(load_whole, AutoModelForSequenceClassification)
        super().__init__(name, key, load, device)
        labels = {label.lower(): n for n, label in self.network.config.id2label.items()}
        if "entailment" not in labels:
            raise StylecapError(f"{key}: `{name}` has no label `entailment`: name an NLI model")
        self._entailment = labels["entailment"]

    @torch.inference_mode()
    def __call__(self, captions: Sequence[str], contents: Sequence[str]) -> list[float]:
        """The probability that each caption entails its content: keeps it, and does not deny it."""
        found: list[float] = []
        for batch in zip(in_batches(captions, BATCH), in_batches(contents, BATCH), strict=True):
            logits = self.network(**self._tokens(*batch)).logits.float()
            found += logits.softmax(dim=1)[:, self._entailment].tolist()
        return found
