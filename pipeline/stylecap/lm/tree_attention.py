"""Tree attention: all captions of an input share one sequence of the KV cache.

A mask shows each caption the prefix and its own tokens. So a prefix is stored once however many
captions go on from it, and choosing rows moves nothing but that mask.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward

IMPLEMENTATION = "stylecap_tree"  # for a model's `set_attn_implementation`
GROWTH = 64  # a full cache gains this many spare places


class TreeCache:
    """A KV cache for decoding, with one sequence for each prefix and one row for each caption.

    It starts with a row for each prefix. Each pass of the model adds a token to every row.
    """

    def __init__(
        self, prefixes: Sequence[tuple[Tensor, Tensor]], lengths: Tensor | None = None
    ) -> None:
        """Each layer's keys and values: [sequences, key heads, tokens, d].

        What lies beyond a sequence's own length is spare room.
        """
        self.layers, (keys, _) = list(prefixes), prefixes[0]
        sequences, _, self.capacity, _ = keys.shape
        self.sequence = torch.arange(sequences, device=keys.device)  # of each row
        full = torch.full_like(self.sequence, self.capacity)
        self.lengths = full if lengths is None else lengths.clone()  # of each sequence
        places = torch.arange(int(self.lengths.max()), device=keys.device)
        self.visible = places < self.lengths[:, None]  # to each row

    def keep(self, rows: Tensor) -> None:
        self.sequence, self.visible = self.sequence[rows], self.visible[rows]

    def advance(self) -> None:
        """Finds a place for each row's next token."""
        counts = self.sequence.bincount(minlength=len(self.lengths))
        order = self.sequence.argsort(stable=True).argsort()
        self.sibling = order - (counts.cumsum(0) - counts)[self.sequence]  # its number among them
        self.place = self.lengths[self.sequence] + self.sibling
        self.lengths += counts
        used = int(self.lengths.max())
        if used > self.capacity:
            more = 0, 0, 0, used + GROWTH - self.capacity
            for layer, (keys, values) in enumerate(self.layers):
                self.layers[layer] = F.pad(keys, more), F.pad(values, more)
            self.capacity = used + GROWTH
        self.visible = F.pad(self.visible, (0, used - self.visible.shape[1]))
        self.visible.scatter_(1, self.place[:, None], True)
        self.mask = self.visible.new_ones(len(counts), int(counts.max()), used)
        self.mask[self.sequence, self.sibling] = self.visible

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """From [rows, heads, 1, d] to [rows, 1, heads, d]. Only here are the rows padded."""
        sequences, siblings, used = self.mask.shape
        keys, values = (cached[:, :, :used] for cached in self.layers[layer])
        keys[self.sequence, :, self.place] = key[:, :, 0].to(keys)
        values[self.sequence, :, self.place] = value[:, :, 0].to(values)
        # The heads that share a key head become further queries of it, so no key is copied.
        grouped = query[:, :, 0].unflatten(1, (keys.shape[1], -1))  # [rows, key heads, group, d]
        padded = grouped.new_zeros(sequences, keys.shape[1], siblings, *grouped.shape[2:])
        padded[self.sequence, :, self.sibling] = grouped
        mask = self.mask.repeat_interleave(grouped.shape[2], dim=1)[:, None]
        found = F.scaled_dot_product_attention(
            padded.flatten(2, 3), keys, values, mask, scale=scale
        )
        own = found.unflatten(2, (siblings, -1))[self.sequence, :, self.sibling]
        return own.flatten(1, 2)[:, None]


class PackedTree:
    """Whole rows for one pass of the model, as one sequence with no padding.

    Rows that begin alike share those tokens, so each is computed once.
    """

    def __init__(self, rows: Sequence[Sequence[int]], length: int, device: torch.device) -> None:
        """Equal numbers in `rows` stand for equal embeddings. No row is longer than `length`."""
        nodes: dict[tuple[int, int], int] = {}  # by parent and number
        firsts: list[int] = []
        places = [[0] * length for _ in rows]
        for row, numbers in enumerate(rows):
            node = -1
            for position, number in enumerate(numbers):
                node = places[row][position] = nodes.setdefault((node, number), len(nodes))
                if node == len(firsts):
                    firsts.append(row * length + position)
        self.places = torch.tensor(places, device=device)  # [rows, length]: in the sequence
        self.firsts = torch.tensor(firsts, device=device)  # [tokens]: in the flattened rows
        self.positions = self.firsts[None] % length

    def pack(self, rows: Tensor) -> Tensor:
        """From [rows, length, ...] to [1, tokens, ...]."""
        return rows.flatten(0, 1).index_select(0, self.firsts)[None]

    def unpack(self, packed: Tensor) -> Tensor:
        """From [1, tokens, ...] to [rows, length, ...]."""
        return packed[0].index_select(0, self.places.flatten()).unflatten(0, self.places.shape)

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """From [1, heads, tokens, d] to [1, tokens, heads, d]. Only here are the rows padded."""
        query, key, value = (
            self.unpack(part.transpose(1, 2)).transpose(1, 2) for part in (query, key, value)
        )
        found = F.scaled_dot_product_attention(
            query, key, value, is_causal=True, scale=scale, enable_gqa=True
        )
        return self.pack(found.transpose(1, 2))


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    tree: TreeCache | PackedTree | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    """Plain causal attention, unless the model was called with a `tree`."""
    if tree is None:
        return sdpa_attention_forward(module, query, key, value, None, **options)
    return tree.attend(module.layer_idx, query, key, value, options["scaling"]), None


@torch.no_grad()
def takes_tree(model: Any) -> bool:
    """Whether a `tree` reaches the attention of every layer. Some architectures drop it."""
    layers = []

    def attend(layer: int, query: Tensor, *_: object) -> Tensor:
        layers.append(layer)
        return query.transpose(1, 2)

    model(torch.zeros(1, 1, dtype=torch.long), use_cache=False, tree=SimpleNamespace(attend=attend))
    return len(layers) == model.config.num_hidden_layers


AttentionInterface.register(IMPLEMENTATION, _attention)
