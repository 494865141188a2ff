"""What search and training need from a network, be it GPT-2 or an LSTM."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from stylecap.text.vocabulary import Vocabulary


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
