"""GPT-2, one token at a time.

transformers keeps a copy of the photo's keys and values for every beam or sample, and moves them
all at every step. Here the captions of one photo ask it together, and nothing of it is moved.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from stylecap.saco.encoder import attention_weights


class Gpt2Cursor:
    def __init__(self, gpt2: Any, memory: Tensor, head: Callable[[Tensor, Tensor], Tensor]) -> None:
        self.gpt2, self.head, self.heads = gpt2, head, gpt2.config.n_head
        projected = (block.crossattention.c_attn(memory) for block in gpt2.h)
        # For each layer: keys and values, [2, photos, heads, 50, d] and [2, rows, heads, T, d].
        self.seen = [self._split(both, 2).contiguous() for both in projected]
        self.written = [seen[:, :, :, :0] for seen in self.seen]
        self.photo = torch.arange(len(memory), device=memory.device)  # of each row
        self.inputs = self.photo  # the same, but never numbered afresh
        self.seat, self.seats = torch.zeros_like(self.photo), 1  # its place among that photo's
        self.order: Tensor | None = None  # of the rows of `written` that are kept

    def step(self, tokens: Tensor) -> Tensor:
        position = self.written[0].shape[3]
        x = self.gpt2.wte(tokens) + self.gpt2.wpe.weight[position]  # [rows, width]
        for layer, block in enumerate(self.gpt2.h):
            x = x + block.attn.c_proj(self._attend_to_text(layer, block.attn.c_attn(block.ln_1(x))))
            query = block.crossattention.q_attn(block.ln_cross_attn(x))
            x = x + block.crossattention.c_proj(self._attend_to_photo(layer, query))
            x = x + block.mlp(block.ln_2(x))
        self.order = None
        return self.head(self.gpt2.ln_f(x), self.inputs)

    def keep(self, rows: Tensor) -> None:
        self.order = rows if self.order is None else self.order[rows]
        self.photo, self.inputs = self.photo[rows], self.inputs[rows]
        photos, compact, counts = self.photo.unique(return_inverse=True, return_counts=True)
        first, by_photo = counts.cumsum(0) - counts, compact.argsort(stable=True)
        self.seat = by_photo.argsort() - first[compact]
        self.seats = int(counts.max())
        if len(photos) <= self.seen[0].shape[1] // 2:  # shedding photos costs a copy
            self.seen, self.photo = [seen[:, photos] for seen in self.seen], compact

    def _attend_to_text(self, layer: int, qkv: Tensor) -> Tensor:
        new, old = self._split(qkv[:, None], 3), self.written[layer]
        old = old if self.order is None else old.index_select(1, self.order)
        key, value = self.written[layer] = torch.cat([old, new[1:]], dim=3)
        return F.scaled_dot_product_attention(new[0], key, value).flatten(1)

    def _attend_to_photo(self, layer: int, query: Tensor) -> Tensor:
        key, value = self.seen[layer]
        seated = query.new_zeros(len(key), self.seats, query.shape[1])
        seated[self.photo, self.seat] = query
        attended = attention_weights(self._split(seated, 1)[0], key) @ value
        return attended.transpose(1, 2)[self.photo, self.seat].flatten(1)

    def _split(self, joined: Tensor, parts: int) -> Tensor:
        """[B, T, parts * width] as [parts, B, heads, T, d]."""
        return joined.unflatten(2, (parts, self.heads, -1)).permute(2, 0, 3, 1, 4)
