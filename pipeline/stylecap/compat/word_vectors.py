"""Where SigLIP's text tower puts each word of a vocabulary, in the space of its photos' vectors."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import SiglipTextModel

from stylecap import distributed
from stylecap.batching import in_batches
from stylecap.config import FeatureSettings
from stylecap.hardware import compute_dtype
from stylecap.hub import from_hub, load_tokenizer, load_whole, weights_digest
from stylecap.store.cache import cache_root, code_digest, key_of, read_cached, write_cached

KEY = "saco.network.word_prior"
BATCH = 16


def text_tower(name: str) -> tuple[Any, Any]:
    """The tokenizer and the network."""
    load = partial(load_whole, SiglipTextModel, dtype=torch.float32)
    return from_hub(name, KEY, load_tokenizer), from_hub(name, KEY, load)


def word_vectors(settings: FeatureSettings, device: torch.device, words: Sequence[str]) -> Tensor:
    """[words, width]. They take minutes on a CPU, so they are kept beside the photos' features."""
    tokenizer, network = text_tower(settings.backbone)
    dtype, length = (
        compute_dtype(settings.precision, device),
        network.config.max_position_embeddings,
    )
    key = key_of(weights_digest(network), str(dtype), words, code_digest(Path(__file__)))
    entry = cache_root() / "features" / "words" / f"{key}.npz"
    if kept := distributed.on_main_process(lambda: read_cached(entry)):
        return torch.from_numpy(kept["vectors"])

    @torch.inference_mode()
    def encode(batch: Sequence[str]) -> np.ndarray:
        """Padded to the full length, as SigLIP was trained."""
        padding = {"padding": "max_length", "max_length": length, "truncation": True}
        tokens = tokenizer(list(batch), **padding, return_tensors="pt").input_ids
        return network(tokens.to(device)).pooler_output.float().cpu().numpy()

    network.eval().to(device, dtype)
    batches = in_batches(words, BATCH)
    vectors = np.concatenate(distributed.map_sharded(encode, batches, "word vectors"))
    write_cached(entry, {"vectors": vectors})
    return torch.from_numpy(vectors)
