"""A pretrained causal language model that continues prompts to the end of a line."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache

from stylecap.config import InferencePrecision
from stylecap.errors import InputError, NotFiniteError, StylecapError
from stylecap.lm.pretrained import Base
from stylecap.lm.tree_attention import IMPLEMENTATION, TreeCache, takes_tree
from stylecap.quantize import for_inference
from stylecap.store.models import opening

MIN_P = 0.05  # a token is drawn only if it is this likely, relative to the likeliest


@dataclass(frozen=True)
class Branch:
    """One line to write. Branches of the same prompt share its keys and values."""

    prompt: int  # its number
    given: Sequence[int]  # the tokens that follow the prompt: at least one
    seed: str | None = None  # in hexadecimal; None takes the likeliest token each time


@dataclass(frozen=True)
class Line:
    text: str
    log_probability: float
    tokens: int  # with the line's end
    whole: bool  # false if it ran out of tokens


class Completer:
    def __init__(
        self,
        base: Base,
        precision: InferencePrecision,
        device: torch.device,
        adapter: Path | None = None,
    ) -> None:
        """`adapter` is a folder that peft wrote."""
        network = load_causal(base, torch.float32 if adapter else "auto")
        if adapter:
            from peft import PeftModel

            if not (adapter / "adapter_config.json").is_file():  # or peft would ask the Hub
                raise InputError(adapter, "the writer's adapter is missing")
            with opening(adapter):
                network = PeftModel.from_pretrained(network, str(adapter)).merge_and_unload()
        network.set_attn_implementation(IMPLEMENTATION)  # type: ignore[operator]
        if not takes_tree(network.base_model):
            raise StylecapError(
                f"{base.key}: the attention of `{base.name}` cannot be replaced. Name a Llama-like "
                "model such as SmolLM2."
            )
        self.base, self.device, self.vocabulary = base, device, base.tokens()[0]
        self.network = for_inference(network, precision, device)
        self._ends = set(self.vocabulary.line_ends)
        self._unwritable = set(self.vocabulary.unwritable) - self._ends

    @torch.inference_mode()
    def complete(
        self,
        prompts: Sequence[Sequence[int]],
        branches: Sequence[Branch],
        max_tokens: int,
        temperature: float = 1.0,
        banned: Collection[int] = (),
    ) -> list[Line]:
        """A line for each branch, with none of the `banned` tokens."""
        tree = self._prefilled(prompts, branches, max_tokens)
        never = torch.tensor(sorted(self._unwritable | set(banned)), device=self.device)
        draws = [np.random.default_rng(int(b.seed, 16)) if b.seed else None for b in branches]
        read = [list(branch.given) for branch in branches]  # given, and then written
        totals, going = [0.0] * len(branches), list(range(len(branches)))
        whole = [False] * len(branches)
        step = 0
        while going:
            tokens = torch.tensor([[read[row][step]] for row in going], device=self.device)
            places = [[len(prompts[branches[row].prompt]) + step] for row in going]
            tree.advance()
            states = self.network.base_model(
                tokens, position_ids=tokens.new_tensor(places), use_cache=False, tree=tree
            ).last_hidden_state[:, 0]
            step += 1
            if writing := [n for n, row in enumerate(going) if step == len(read[row])]:
                logits = self.network.get_output_embeddings()(states[writing]).float()
                scores = logits[:, : len(self.vocabulary)].log_softmax(dim=1)
                if scores.isnan().any():
                    raise NotFiniteError
                scores.index_fill_(1, never, -torch.inf)
                for n, own in zip(writing, scores, strict=True):
                    row = going[n]
                    token = _pick(own, draws[row], temperature)
                    totals[row] += float(own[token])
                    whole[row] = token in self._ends
                    if not whole[row] and step - len(branches[row].given) < max_tokens:
                        read[row].append(token)
            kept = [n for n, row in enumerate(going) if step < len(read[row])]
            tree.keep(torch.tensor(kept, dtype=torch.long, device=self.device))
            going = [going[n] for n in kept]
        written = [own[len(branch.given) :] for own, branch in zip(read, branches, strict=True)]
        return [
            Line(self.vocabulary.decode(own), total, len(own) + 1, ended)
            for own, total, ended in zip(written, totals, whole, strict=True)
        ]

    def _prefilled(
        self, prompts: Sequence[Sequence[int]], branches: Sequence[Branch], max_tokens: int
    ) -> TreeCache:
        """With a row for each branch. Prompts are read one by one, so none is padded."""
        room = max(map(len, prompts)) + min(max_tokens, 24) * len(branches) // len(prompts)
        layers: list[tuple[Tensor, Tensor]] = []
        for number, prompt in enumerate(prompts):
            cache, tokens = DynamicCache(), torch.tensor([prompt], device=self.device)
            self.network.base_model(tokens, cache=cache, use_cache=True)
            for depth, layer in enumerate(cache.layers):
                if number == 0:
                    _, heads, _, width = layer.keys.shape
                    keys = layer.keys.new_zeros(len(prompts), heads, room, width)
                    layers.append((keys, torch.zeros_like(keys)))
                for held, new in zip(layers[depth], (layer.keys, layer.values), strict=True):
                    held[number, :, : len(prompt)] = new[0]
        tree = TreeCache(layers, torch.tensor(list(map(len, prompts)), device=self.device))
        tree.keep(torch.tensor([branch.prompt for branch in branches], device=self.device))
        return tree


def load_causal(base: Base, dtype: torch.dtype | str = torch.float32) -> torch.nn.Module:
    if base.kind != "llama":
        raise StylecapError(
            f"{base.key}: `{base.name}` is a `{base.config.model_type}` model. Name a Llama-like "
            "causal language model, such as SmolLM2."
        )
    return base.network(dtype)


def _pick(scores: Tensor, draws: np.random.Generator | None, temperature: float) -> int:
    """From log-probabilities [vocabulary], by min-p sampling (Nguyen et al., 2025)."""
    if draws is None:
        return int(scores.argmax())
    (likely,) = (scores >= scores.max() + np.log(MIN_P)).nonzero(as_tuple=True)
    bounds = (scores[likely].double() / temperature).softmax(dim=0).cumsum(dim=0)
    return int(likely[int((bounds[:-1] < draws.random()).sum())])
