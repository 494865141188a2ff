"""The protocol that search and training need from a decoder, be it GPT-2 or an LSTM.

It comes with what every decoder is trained by: teacher forcing, and the cross-entropy of a caption
(SACO's Eq. 8, MemCap's Eq. 7).
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from stylecap.text.vocabulary import Vocabulary

Function = TypeVar("Function", bound=Callable[..., Any])


class DecodingState(Protocol):
    """Captions that are being written, one to a row: a KV cache, or an LSTM's states."""

    def step(self, tokens: Tensor) -> Tensor:
        """Appends `tokens` [rows], and returns the next token's logits [rows, vocabulary]."""

    def keep(self, rows: Tensor) -> None:
        """Goes on with these rows, in this order. A row may be repeated."""


class Decoder(Protocol):
    """A network that has read a batch of inputs: photos with styles, or scene graphs."""

    vocabulary: Vocabulary
    device: torch.device

    def __len__(self) -> int:
        """The number of inputs."""

    def decoding_state(self) -> DecodingState:
        """An empty caption for each input."""

    def logits(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        """Teacher forcing: the logits [unmasked tokens, vocabulary] that follow `tokens` [rows, T].

        `inputs` [rows] says which input each row is about, and `mask` is false on padding.
        """


class SourceFeatures(NamedTuple):
    """The image features that a decoder's inputs were encoded from. Only `compat` reads them."""

    grids: NDArray[np.float16]  # [photos, cells, width]
    rows: list[int]  # each input's place among the grids
    settings: Mapping[str, Any]  # with which the grids were made


def accepts_real(function: Function) -> Function:
    """Lets `mask` also be passed as `real`, the name by which users' losses may know it."""

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        return function(*args, **{"mask" if k == "real" else k: v for k, v in keywords.items()})

    return cast(Function, call)


class _TeacherForced(NamedTuple):
    tokens: Tensor  # [rows, T]: the start token, then all but the last token
    targets: Tensor  # [rows, T]
    mask: Tensor  # [rows, T]: false on padding


class TeacherForced(_TeacherForced):
    """Captions laid out for a decoder to read. Users' losses may call the mask `real`."""

    __new__ = accepts_real(_TeacherForced.__new__)  # type: ignore[assignment]
    _replace = accepts_real(_TeacherForced._replace)

    @property
    def real(self) -> Tensor:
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


@accepts_real
def caption_loss(logits: Tensor, targets: Tensor, mask: Tensor, label_smoothing: float) -> Tensor:
    """SACO's Eq. 8 and MemCap's Eq. 7: the mean over captions of their tokens' cross-entropy.

    `logits` [unmasked tokens, vocabulary] covers only the places where `mask` [rows, T] is true.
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


def attention_weights(query: Tensor, key: Tensor) -> Tensor:
    """The weights of scaled dot-product attention: [..., queries, keys]."""
    return (query / math.sqrt(key.shape[-1]) @ key.mT).softmax(dim=-1)
