"""Whether a caption makes sense, with no reference: its likelihood under a language model."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional as F
from transformers import AutoModelForCausalLM

from stylecap.errors import StylecapError
from stylecap.hardware import compute_dtype, find_device, keep_freed_memory
from stylecap.metrics.wording import has_repeat
from stylecap.pretrained import from_hub, load_tokenizer, load_whole
from stylecap.progress import track
from stylecap.settings import Device
from stylecap.text.vocabulary import MAX_TOKENS
from stylecap.text.words import join_words
from stylecap.training.likelihood import force
from stylecap.training.task import in_batches

KEY = "evaluate.sense_model"
BATCH = 32
PROMPT = "Caption:"
REPEAT_PENALTY = 2.0  # a language model finds a repeated word likely, and a reader does not
EVEN_ODDS = -4.0  # the log-probability at which about half of the captions make sense

Sentences = Sequence[Sequence[str]]


class Sense:
    def __init__(self, name: str, device: Device) -> None:
        keep_freed_memory()
        self.device = find_device(device)
        load = partial(load_whole, AutoModelForCausalLM, dtype=compute_dtype("auto", self.device))
        self.tokenizer = from_hub(name, KEY, load_tokenizer)
        self.network: Any = from_hub(name, KEY, load).eval().to(self.device)
        if any(kind.endswith("ForMaskedLM") for kind in self.network.config.architectures or ()):
            raise StylecapError(f"{KEY}: `{name}` is a masked language model. Name a causal one.")

    def __call__(self, sentences: Sentences) -> np.ndarray:
        """From 0 to 1 for each. It reads bare words, so that no system gains by its punctuation."""
        texts = [f" {join_words(words).capitalize()}." for words in sentences]
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        found: dict[str, float] = {}
        for batch in track(in_batches(distinct, BATCH), "sense", "batches"):
            found.update(zip(batch, self._log_probability(batch), strict=True))
        repeats = np.array(list(map(has_repeat, sentences)))
        log_odds = np.array([found[text] for text in texts]) - REPEAT_PENALTY * repeats - EVEN_ODDS
        return np.array(list(map(bool, sentences))) / (1 + np.exp(-log_odds))

    @torch.inference_mode()
    def _log_probability(self, texts: Sequence[str]) -> list[float]:
        """The mean over each text's tokens, where the n-th counts n times.

        An opening is unlikely whatever it says. Nonsense shows in what follows from it.
        """
        *prompt, start = self.tokenizer.encode(PROMPT)
        ids = self.tokenizer(list(texts), add_special_tokens=False).input_ids
        tokens, targets, real = force([own[:MAX_TOKENS] for own in ids], start, self.device)
        read = torch.cat([tokens.new_tensor(prompt).expand(len(tokens), -1), tokens], dim=1)
        logits = self.network(read, use_cache=False).logits[:, len(prompt) :]
        losses = F.cross_entropy(logits.flatten(0, 1).float(), targets.flatten(), reduction="none")
        weights = real.cumsum(dim=1) * real
        return (-(losses.view_as(real) * weights).sum(dim=1) / weights.sum(dim=1)).tolist()
