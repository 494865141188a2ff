"""A causal language model that has no cross-attention, reading embeddings as a prefix."""

from contextlib import nullcontext
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import DynamicCache

from stylecap.errors import StylecapError
from stylecap.lm.decoder import SourceFeatures, accepts_real
from stylecap.lm.pretrained import KEY, Base, Prompt, add_lora
from stylecap.lm.tree_attention import IMPLEMENTATION, PackedTree, TreeCache, takes_tree
from stylecap.text.vocabulary import Vocabulary


class PrefixModel(nn.Module):
    """The language model of a base, without any image tower."""

    def __init__(self, base: Base, prompt: Prompt, lora_rank: int | None) -> None:
        super().__init__()
        whole, self.prompt = base.network(), prompt
        self.body = whole.model.text_model if base.kind == "vlm" else whole.base_model
        self.body.set_attn_implementation(IMPLEMENTATION)
        if not takes_tree(self.body):
            raise StylecapError(
                f"{KEY}: `{base.name}` is a `{base.config.model_type}` model, whose attention "
                "cannot be replaced. Name a Llama-like model such as SmolLM2."
            )
        self.head = whole.get_output_embeddings()
        self.width: int = self.body.config.hidden_size
        if lora_rank:
            add_lora(self.body, lora_rank)
            self.head.requires_grad_(False)

    def store_for_decoding(self, dtype: torch.dtype) -> None:
        """Converts the weights to `dtype`. The rotary buffers stay exact."""
        for weight in self.parameters():
            weight.data = weight.data.to(dtype)
        for layer in self.modules():
            # Stored by column, a float32 weight is multiplied with 6 to 50 rows 10 to 30% faster.
            if isinstance(layer, nn.Linear) and dtype == torch.float32:
                layer.weight.data = layer.weight.data.T.contiguous().T

    def embed(self, tokens: Tensor | list[int]) -> Tensor:
        table = self.body.get_input_embeddings()
        return table(torch.as_tensor(tokens, dtype=torch.long, device=table.weight.device))

    def prompted(self, prefixes: Tensor) -> Tensor:
        """`prefixes` [inputs, P, width] between the prompt's tokens."""
        before, after = (
            self.embed(tokens).expand(len(prefixes), -1, -1)
            for tokens in (self.prompt.before, self.prompt.after)
        )
        return torch.cat([before, prefixes.to(before), after], dim=1)


class PrefixDecoder:
    """A `PrefixModel` with a batch of prefixes to go on from."""

    def __init__(
        self,
        model: PrefixModel,
        vocabulary: Vocabulary,
        memory: Tensor,
        source: SourceFeatures | None = None,
    ) -> None:
        self.model, self.vocabulary, self.memory = model, vocabulary, memory  # [inputs, P, width]
        self.device, self.source = memory.device, source

    def __len__(self) -> int:
        return len(self.memory)

    @accepts_real
    def states(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        """[rows, T, width]. Those after the last place where a row's `mask` holds mean nothing."""
        prompts = self.model.prompted(self.memory.index_select(0, inputs))
        embedded = torch.cat([prompts, self.model.embed(tokens)], dim=1)
        before, start = self.model.prompt.before, prompts.shape[1]
        lengths = (mask * torch.arange(1, mask.shape[1] + 1, device=mask.device)).amax(dim=1)
        rows = [
            [*before, *[own] * (start - len(before)), *caption[:length]]
            for own, caption, length in zip(
                inputs.tolist(), tokens.tolist(), lengths.tolist(), strict=True
            )
        ]
        tree = PackedTree(rows, embedded.shape[1], self.device)
        # In bfloat16, the backward pass of a CPU's fused attention takes eight times as long.
        fused_is_slow = embedded.is_cpu and torch.is_autocast_enabled("cpu")
        with sdpa_kernel(SDPBackend.MATH) if fused_is_slow else nullcontext():
            states = self.model.body(
                inputs_embeds=tree.pack(embedded),
                position_ids=tree.positions,
                use_cache=False,
                tree=tree,
            ).last_hidden_state
        return tree.unpack(states)[:, start:]

    def head(self, states: Tensor, inputs: Tensor) -> Tensor:
        """Logits of `states` [rows, width]. A model may have spare ones, beyond its tokens."""
        return self.model.head(states)[:, : len(self.vocabulary)]

    @accepts_real
    def logits_of(self, states: Tensor, inputs: Tensor, mask: Tensor) -> Tensor:
        return self.head(states[mask], inputs)

    @accepts_real
    def logits(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.logits_of(self.states(inputs, tokens, mask), inputs, mask)

    def decoding_state(self) -> "PrefixDecodingState":
        return PrefixDecodingState(self, TreeCache(self._prefilled))

    cursor = decoding_state  # users' losses may call it by this name

    @cached_property
    @torch.no_grad()
    def _prefilled(self) -> list[tuple[Tensor, Tensor]]:
        """Each layer's keys and values of the prefixes, which every search starts from."""
        cache, prompts = DynamicCache(), self.model.prompted(self.memory)
        self.model.body(inputs_embeds=prompts, cache=cache, use_cache=True)
        return [(layer.keys, layer.values) for layer in cache.layers]


class PrefixDecodingState:
    def __init__(self, decoder: PrefixDecoder, tree: TreeCache) -> None:
        self.decoder, self.tree, self.position = decoder, tree, tree.capacity

    def step(self, tokens: Tensor) -> Tensor:
        model, column = self.decoder.model, tokens[:, None]
        self.tree.advance()
        states = model.body(
            inputs_embeds=model.embed(column),
            position_ids=torch.full_like(column, self.position),
            use_cache=False,
            tree=self.tree,
        ).last_hidden_state
        self.position += 1
        return self.decoder.head(states[:, 0], self.tree.sequence)

    def keep(self, rows: Tensor) -> None:
        self.tree.keep(rows)
