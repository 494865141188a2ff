"""SACO's generator (Eq. 6 and 7): transformers' GPT-2, reading the encoder by cross-attention.

Training calls transformers' own forward pass. Writing uses `Gpt2DecodingState`, which is faster.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import GPT2Config, GPT2Model

from stylecap.config import SacoNetworkSettings
from stylecap.lm.decoder import SourceFeatures, accepts_real, attention_weights
from stylecap.lm.pretrained import Base, add_lora
from stylecap.text.vocabulary import MAX_TOKENS, Vocabulary

GROUP_FROM = 64  # rows; with fewer, a second call costs more than the padding that it saves


def new_gpt2(settings: SacoNetworkSettings, vocabulary: Vocabulary) -> GPT2Model:
    config = GPT2Config(
        vocab_size=len(vocabulary),
        n_positions=MAX_TOKENS,
        n_embd=settings.width,
        n_layer=settings.decoder_layers,
        n_head=settings.heads,
        n_inner=settings.feed_forward,
        activation_function="gelu_pytorch_tanh",  # GPT-2's own function, as one operation
        initializer_range=settings.width**-0.5,  # with 0.02, a narrow GPT-2 learns to attend late
        resid_pdrop=settings.dropout,
        embd_pdrop=settings.dropout,
        attn_pdrop=0.0,
        add_cross_attention=True,
        bos_token_id=vocabulary.start,
        eos_token_id=vocabulary.end,
    )
    return GPT2Model(config)


def shaped_as(base: Base, settings: SacoNetworkSettings) -> SacoNetworkSettings:
    """The settings with a published GPT-2's size, which the encoder must share."""
    config = base.config
    shape = {"width": config.n_embd, "heads": config.n_head, "decoder_layers": config.n_layer}
    return settings.model_copy(update=shape | {"feed_forward": config.n_inner or 4 * config.n_embd})


def load_pretrained(gpt2: GPT2Model, base: Base, lora_rank: int | None = None) -> None:
    """Loads a published GPT-2. The cross-attention adds zero at first, so it writes as before."""
    weights = base.network().transformer.state_dict()
    weights["wpe.weight"] = weights["wpe.weight"][:MAX_TOKENS]
    weights["wte.weight"] = weights["wte.weight"][: gpt2.config.vocab_size]
    gpt2.load_state_dict(gpt2.state_dict() | weights)
    if lora_rank:
        add_lora(gpt2, lora_rank, r"h\.\d+\.(attn|mlp)\.c_\w+", fan_in_fan_out=True)
    for block in gpt2.h:
        torch.nn.init.zeros_(block.crossattention.c_proj.weight)
        block.crossattention.requires_grad_()
        block.ln_cross_attn.requires_grad_()


class Gpt2Decoder:
    """GPT-2 with a batch of encoded photos to attend to."""

    prior: Any = None  # these two are set only with a word prior (see compat)
    matches: Any = None

    def __init__(
        self,
        gpt2: GPT2Model,
        vocabulary: Vocabulary,
        memory: Tensor,
        exact_head: bool = False,
        source: SourceFeatures | None = None,
    ) -> None:
        """A published GPT-2 needs `exact_head`: its logits lie where bfloat16 is too coarse."""
        self.gpt2, self.vocabulary, self.memory = gpt2, vocabulary, memory  # [inputs, 50, width]
        self.device, self.exact_head, self.source = memory.device, exact_head, source

    def __len__(self) -> int:
        return len(self.memory)

    @accepts_real
    def states(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        """Eq. 6: [rows, T, width]. Padding comes last, where the causal mask hides it."""
        # As in the encoder, fused attention is the faster way only on a GPU.
        self.gpt2.config._attn_implementation = "sdpa" if tokens.is_cuda else "eager"
        lengths = mask.sum(dim=1)
        groups, parts = _by_length(lengths), []
        for rows in groups:
            longest, memory = int(lengths[rows].max()), self.memory.index_select(0, inputs[rows])
            out = self.gpt2(tokens[rows, :longest], encoder_hidden_states=memory, use_cache=False)
            parts.append(F.pad(out.last_hidden_state, (0, 0, 0, tokens.shape[1] - longest)))
        return torch.cat(parts).index_select(0, torch.cat(groups).argsort())

    def head(self, states: Tensor, inputs: Tensor) -> Tensor:
        """Eq. 7, before the softmax, of `states` [rows, width] about `inputs` [rows].

        The head shares the embedding's weights.
        """
        if self.exact_head:
            with torch.autocast(self.device.type, enabled=False):
                return F.linear(states.float(), self.gpt2.wte.weight)
        return F.linear(states, self.gpt2.wte.weight)

    @accepts_real
    def logits_of(self, states: Tensor, inputs: Tensor, mask: Tensor) -> Tensor:
        """The logits of whole captions' `states` [rows, T, width], wherever `mask` is true."""
        return self.head(states[mask], inputs[:, None].expand_as(mask)[mask])

    @accepts_real
    def logits(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.logits_of(self.states(inputs, tokens, mask), inputs, mask)

    def decoding_state(self) -> "Gpt2DecodingState":
        return Gpt2DecodingState(self.gpt2, self.memory, self.head)

    cursor = decoding_state  # users' losses may call it by this name


class Gpt2DecodingState:
    """GPT-2 one token at a time, with a KV cache.

    transformers keeps a copy of the photo's keys and values for every beam or sample, and reorders
    them all at every step. Here the captions of one photo query a single copy, which never moves.
    """

    def __init__(self, gpt2: Any, memory: Tensor, head: Callable[[Tensor, Tensor], Tensor]) -> None:
        self.gpt2, self.head, self.heads = gpt2, head, gpt2.config.n_head
        projected = (block.crossattention.c_attn(memory) for block in gpt2.h)
        # Each layer's keys and values: [2, photos, heads, cells, d] and [2, rows, heads, T, d].
        self.cross_cache = [self._split(both, 2).contiguous() for both in projected]
        self.self_cache = [cache[:, :, :, :0] for cache in self.cross_cache]
        self.inputs = torch.arange(len(memory), device=memory.device)  # [rows]: each one's input
        self.photo = self.inputs  # [rows]: each one's place in `cross_cache`
        self.query_index = torch.zeros_like(self.photo)  # [rows]: its place among its photo's rows
        self.queries_per_photo = 1  # at most
        self.order: Tensor | None = None  # the rows of `self_cache` that the next step keeps

    def step(self, tokens: Tensor) -> Tensor:
        position = self.self_cache[0].shape[3]
        x = self.gpt2.wte(tokens) + self.gpt2.wpe.weight[position]  # [rows, width]
        for layer, block in enumerate(self.gpt2.h):
            x = x + block.attn.c_proj(self._self_attention(layer, block.attn.c_attn(block.ln_1(x))))
            query = block.crossattention.q_attn(block.ln_cross_attn(x))
            x = x + block.crossattention.c_proj(self._cross_attention(layer, query))
            x = x + block.mlp(block.ln_2(x))
        self.order = None
        return self.head(self.gpt2.ln_f(x), self.inputs)

    def keep(self, rows: Tensor) -> None:
        self.order = rows if self.order is None else self.order[rows]
        self.photo, self.inputs = self.photo[rows], self.inputs[rows]
        photos, compact, counts = self.photo.unique(return_inverse=True, return_counts=True)
        first, by_photo = counts.cumsum(0) - counts, compact.argsort(stable=True)
        self.query_index = by_photo.argsort() - first[compact]
        self.queries_per_photo = int(counts.max())
        if len(photos) <= self.cross_cache[0].shape[1] // 2:  # dropping photos costs a copy
            self.cross_cache, self.photo = [cache[:, photos] for cache in self.cross_cache], compact

    def _self_attention(self, layer: int, qkv: Tensor) -> Tensor:
        new, old = self._split(qkv[:, None], 3), self.self_cache[layer]
        old = old if self.order is None else old.index_select(1, self.order)
        key, value = self.self_cache[layer] = torch.cat([old, new[1:]], dim=3)
        return F.scaled_dot_product_attention(new[0], key, value).flatten(1)

    def _cross_attention(self, layer: int, query: Tensor) -> Tensor:
        key, value = self.cross_cache[layer]
        by_photo = query.new_zeros(len(key), self.queries_per_photo, query.shape[1])
        by_photo[self.photo, self.query_index] = query
        attended = attention_weights(self._split(by_photo, 1)[0], key) @ value
        return attended.transpose(1, 2)[self.photo, self.query_index].flatten(1)

    def _split(self, joined: Tensor, parts: int) -> Tensor:
        """[B, T, parts * width] as [parts, B, heads, T, d]."""
        return joined.unflatten(2, (parts, self.heads, -1)).permute(2, 0, 3, 1, 4)


def _by_length(lengths: Tensor) -> tuple[Tensor, ...]:
    """Groups the rows into the shorter half, the longest tenth and the rest, to save padding."""
    count, order = len(lengths), lengths.argsort(stable=True)
    return order.tensor_split([count // 2, count * 9 // 10] if count >= GROUP_FROM else 1)
