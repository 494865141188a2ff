"""What search and training need from a network, be it GPT-2 or an LSTM."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from stylecap.text.vocabulary import MAX_TOKENS, Vocabulary


class Cursor(Protocol):
    """Captions that are being written, one to a row."""

    def step(self, tokens: Tensor) -> Tensor:
        """Appends `tokens` [rows], and returns the next token's logits [rows, vocabulary]."""

    def keep(self, rows: Tensor) -> None:
        """Goes on with these rows, in this order. A row may be repeated."""


class Decoder(Protocol):
    """A network that has read a batch of inputs (photos with styles, or graphs)."""

    vocabulary: Vocabulary
    device: torch.device

    def __len__(self) -> int: ...

    def cursor(self) -> Cursor:
        """An empty caption for each input."""

    def logits(self, inputs: Tensor, tokens: Tensor, real: Tensor) -> Tensor:
        """Reads `tokens` [rows, T] about `inputs` [rows]; logits where `real` [rows, T] holds."""


@runtime_checkable
class Matching(Protocol):
    """A decoder that may know how well each word fits each input, in standard deviations."""

    matches: Tensor | None  # [inputs, vocabulary]


@runtime_checkable
class Seeing(Protocol):
    """A decoder that may know what each input looks like."""

    photos: Callable[[], NDArray[np.float32]] | None  # their `photo_vectors`, [inputs, width]


class Rules:
    """What may come next: a caption starts with a word, has no placeholder, and ends in time."""

    def __init__(self, vocabulary: Vocabulary, max_words: int, device: torch.device) -> None:
        def marked(tokens: list[int]) -> Tensor:
            marks = torch.zeros(len(vocabulary), dtype=torch.bool, device=device)
            marks[tokens] = True
            return marks

        self.starts_word = marked(vocabulary.word_starts)
        self.unwritable = torch.tensor(vocabulary.unwritable, dtype=torch.long, device=device)
        self.is_end = marked([vocabulary.end])
        self.closes = marked([vocabulary.end, *vocabulary.word_parts])  # may follow the last word
        self.max_words = max_words

    def apply(self, scores: Tensor, words: Tensor, position: int) -> Tensor:
        """Rules tokens out of `scores` [rows, vocabulary] in place, given each row's `words`."""
        if position == MAX_TOKENS - 1:
            return scores.masked_fill_(~self.is_end, -torch.inf)
        if position == 0:
            scores.masked_fill_(~self.starts_word, -torch.inf)
        if position >= self.max_words and (full := words >= self.max_words).any():
            scores.masked_fill_(full[:, None] & ~self.closes, -torch.inf)
        return scores.index_fill_(1, self.unwritable, -torch.inf)

    def apply_along(self, logits: Tensor, targets: Tensor, real: Tensor) -> Tensor:
        """The same for whole captions: `logits` has a row wherever `real` [rows, T] holds."""
        starts = self.starts_word[targets].long()
        words, position = (starts.cumsum(dim=1) - starts)[real], real.nonzero()[:, 1]
        banned = torch.zeros_like(logits, dtype=torch.bool).index_fill_(1, self.unwritable, True)
        banned[position == 0] |= ~self.starts_word
        banned[words >= self.max_words] |= ~self.closes
        banned[position == MAX_TOKENS - 1] = ~self.is_end
        return logits.masked_fill(banned, -torch.inf)
