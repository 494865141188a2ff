"""A published language model as the base of a decoder: finding it, loading it, and LoRA on it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, TypeVar

import torch
from PIL import Image
from torch import nn
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
)
from transformers.utils import cached_file

from stylecap.errors import StylecapError
from stylecap.hub import from_hub, load_tokenizer, load_whole
from stylecap.lm.tokenizer import SubwordVocabulary

KEY = "saco.network.pretrained"
ATTENTION = {"full_attention", "sliding_attention"}
LOGIT_SCALES = "attn_logit_softcapping", "final_logit_softcapping", "logit_scale", "logits_scaling"

T = TypeVar("T")


@dataclass(frozen=True)
class Prompt:
    """The tokens around a prefix of embeddings. The vocabulary's start token follows them."""

    before: list[int]
    after: list[int]


@dataclass(frozen=True)
class Base:
    """A base model, by name. Its parts are loaded when they are asked for."""

    name: str  # on the Hugging Face Hub, or a folder
    revision: str | None = None  # its commit on the Hub
    key: str = field(default=KEY, compare=False)  # the setting that names it, for errors

    @classmethod
    def pinned(cls, name: str, key: str = KEY) -> "Base":
        """At the revision that this machine has, or else the latest."""
        config = from_hub(name, key, partial(cached_file, filename="config.json"))
        return cls(name, None if Path(name).is_dir() else Path(config).parent.name, key)

    @cached_property
    def config(self) -> Any:
        return self._load(AutoConfig.from_pretrained)

    @property
    def kind(self) -> Literal["gpt2", "llama", "vlm"]:
        config = self.config
        if config.model_type == "gpt2":
            return "gpt2"
        if config.model_type in ("idefics3", "smolvlm"):
            return "vlm"
        causal = any(name.endswith("ForCausalLM") for name in config.architectures or ())
        attends = set(getattr(config, "layer_types", None) or ()) <= ATTENTION
        rescales = any(getattr(config, name, None) not in (None, 1) for name in LOGIT_SCALES)
        if causal and attends and not rescales and getattr(config, "rope_parameters", None):
            return "llama"
        raise StylecapError(
            f"{self.key}: `{self.name}` is a `{config.model_type}` model. Name a GPT-2, a "
            "Llama-like causal language model such as SmolLM2, or a SmolVLM."
        )

    def network(self, dtype: torch.dtype | str = torch.float32) -> Any:
        """With its output layer, and its image tower if it has one."""
        auto = AutoModelForImageTextToText if self.kind == "vlm" else AutoModelForCausalLM
        return self._load(partial(load_whole, auto, dtype=dtype))

    def tokens(self) -> tuple[SubwordVocabulary, Prompt]:
        """A vision-language model gets the chat that it was trained on, with no question in it."""
        tokenizer = self._load(load_tokenizer)
        if (end := tokenizer.eos_token_id) is None:
            raise StylecapError(f"{self.key}: the tokenizer of `{self.name}` has no end token")
        if self.kind == "vlm":
            chat, photo = self._chat(), self.config.image_token_id
            before = chat[: chat.index(photo)]
            *after, start = chat[len(chat) - chat[::-1].index(photo) :]
        else:
            start = end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
            before, after = [start], []
        return SubwordVocabulary(tokenizer.backend_tokenizer, start, end), Prompt(before, after)

    def folder(self) -> Path:
        """Where a vision-language model that has been loaded lies, with its processor."""
        self._load(AutoProcessor.from_pretrained)
        return Path(self._load(partial(cached_file, filename="config.json"))).parent

    def save(self, folder: Path) -> None:
        self.network("auto").save_pretrained(folder)
        read = AutoProcessor.from_pretrained if self.kind == "vlm" else load_tokenizer
        self._load(read).save_pretrained(folder)

    def _chat(self) -> list[int]:
        processor = self._load(AutoProcessor.from_pretrained)
        processor.image_processor.do_image_splitting = False
        turn = {"role": "user", "content": [{"type": "image"}]}
        text = processor.apply_chat_template([turn], add_generation_prompt=True)
        return list(map(int, processor(text=text, images=[Image.new("RGB", (8, 8))]).input_ids[0]))

    def _load(self, load: Callable[..., T]) -> T:
        return from_hub(self.name, self.key, partial(load, revision=self.revision))


def add_lora(network: nn.Module, rank: int, layers: str = "all-linear", **options: Any) -> None:
    """Freezes the network, and gives `layers` low-rank updates (Hu et al., 2022) to train."""
    from peft import LoraConfig, inject_adapter_in_model

    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers, **options)
    inject_adapter_in_model(config, network)
    for layer in _adapted(network).values():
        layer.forward = partial(_lora_forward, layer)


def merge_lora(network: nn.Module) -> None:
    """Adds the updates to the weights. The network then writes faster, and cannot be trained."""
    for name, layer in _adapted(network).items():
        layer.merge()
        network.set_submodule(name, layer.get_base_layer())


def _lora_forward(layer: Any, x: torch.Tensor) -> torch.Tensor:
    """What peft computes, but the update is scaled while it is narrow and is added in place."""
    rows = x.flatten(0, -2)
    narrow = layer.lora_A.default(layer.lora_dropout.default(rows)) * layer.scaling["default"]
    y = layer.base_layer(rows)
    y.addmm_(narrow.to(y.dtype), layer.lora_B.default.weight.T.to(y.dtype))
    return y.unflatten(0, x.shape[:-1])


def _adapted(network: nn.Module) -> dict[str, Any]:
    return {name: layer for name, layer in network.named_modules() if hasattr(layer, "lora_A")}
