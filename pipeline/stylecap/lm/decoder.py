"""What search and training need from a network, be it GPT-2 or an LSTM."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from stylecap.text.vocabulary import MAX_TOKENS, Vocabulary


class DecodingState(Protocol):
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

    def decoding_state(self) -> DecodingState:
        """An empty caption for each input."""

    def logits(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        """Reads `tokens` [rows, T] about `inputs` [rows]; logits where `mask` [rows, T] holds."""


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

    def apply_along(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        """The same for whole captions: `logits` has a row wherever `mask` [rows, T] holds."""
        starts = self.starts_word[targets].long()
        words, position = (starts.cumsum(dim=1) - starts)[mask], mask.nonzero()[:, 1]
        banned = torch.zeros_like(logits, dtype=torch.bool).index_fill_(1, self.unwritable, True)
        banned[position == 0] |= ~self.starts_word
        banned[words >= self.max_words] |= ~self.closes
        banned[position == MAX_TOKENS - 1] = ~self.is_end
        return logits.masked_fill(banned, -torch.inf)


# Teacher forcing, and the cross-entropy of captions (SACO's Eq. 8, MemCap's Eq. 7).


class TeacherForced(NamedTuple):
    """Captions laid out for a decoder to read."""

    tokens: Tensor  # [rows, T]: the start token, then all but the last token
    targets: Tensor  # [rows, T]
    mask: Tensor  # [rows, T]: false on padding

    @property
    def real(self) -> Tensor:
        """The mask, under the name by which users' losses may know it."""
        return self.mask


def teacher_forcing(
    captions: Sequence[Sequence[int]], start: int, device: torch.device
) -> TeacherForced:
    lengths = np.array([len(caption) for caption in captions])
    mask = np.arange(lengths.max()) < lengths[:, None]
    padded = np.full((len(captions), lengths.max() + 1), start)
    padded[:, 1:][mask] = np.concatenate(captions)
    both = torch.from_numpy(padded).to(device)
    return TeacherForced(both[:, :-1], both[:, 1:], torch.from_numpy(mask).to(device))


def caption_loss(logits: Tensor, targets: Tensor, mask: Tensor, label_smoothing: float) -> Tensor:
    """The mean over captions of each one's mean negative log-probability.

    `logits` [real tokens, vocabulary] covers only the places where `mask` [rows, T] holds.
    """
    losses = F.cross_entropy(
        logits.float(), targets[mask], reduction="none", label_smoothing=label_smoothing
    )
    lengths = mask.sum(dim=1, keepdim=True).expand_as(mask)[mask]
    return (losses / lengths).sum() / len(mask)


def likelihood_loss(
    decoder: Decoder, captions: Sequence[Sequence[int]], label_smoothing: float = 0
) -> Tensor:
    """`caption_loss` of one caption for each of the decoder's inputs."""
    tokens, targets, mask = teacher_forcing(captions, decoder.vocabulary.start, decoder.device)
    logits = decoder.logits(torch.arange(len(captions), device=decoder.device), tokens, mask)
    return caption_loss(logits, targets, mask, label_smoothing)


# The style-aware visual encoder (Eq. 2-4).


def attention_weights(query: Tensor, key: Tensor) -> Tensor:
    return (query / math.sqrt(key.shape[-1]) @ key.mT).softmax(dim=-1)
