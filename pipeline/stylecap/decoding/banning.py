"""A decoder that never writes some tokens."""

from collections.abc import Sequence

import torch
from torch import Tensor

from stylecap.decoding.decoder import Cursor, Decoder


class Banning:
    def __init__(self, decoder: Decoder, banned: Sequence[int]) -> None:
        self.decoder, self.vocabulary, self.device = decoder, decoder.vocabulary, decoder.device
        self.banned = torch.tensor(banned, dtype=torch.long, device=self.device)

    def __len__(self) -> int:
        return len(self.decoder)

    def cursor(self) -> Cursor:
        return _Cursor(self.decoder.cursor(), self.banned)

    def logits(self, inputs: Tensor, tokens: Tensor, real: Tensor) -> Tensor:
        return self.decoder.logits(inputs, tokens, real).index_fill(1, self.banned, -torch.inf)


class _Cursor:
    def __init__(self, cursor: Cursor, banned: Tensor) -> None:
        self.cursor, self.banned = cursor, banned

    def step(self, tokens: Tensor) -> Tensor:
        return self.cursor.step(tokens).index_fill(1, self.banned, -torch.inf)

    def keep(self, rows: Tensor) -> None:
        self.cursor.keep(rows)
