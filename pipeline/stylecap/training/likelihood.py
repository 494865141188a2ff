"""Teacher forcing, and the cross-entropy of captions (SACO's Eq. 8, MemCap's Eq. 7)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from stylecap.decoding.decoder import Decoder


class Forced(NamedTuple):
    """Captions laid out for a decoder to read."""

    tokens: Tensor  # [rows, T]: the start token, then all but the last token
    targets: Tensor  # [rows, T]
    real: Tensor  # [rows, T]: false on padding


def force(captions: Sequence[Sequence[int]], start: int, device: torch.device) -> Forced:
    lengths = np.array([len(caption) for caption in captions])
    real = np.arange(lengths.max()) < lengths[:, None]
    padded = np.full((len(captions), lengths.max() + 1), start)
    padded[:, 1:][real] = np.concatenate(captions)
    both = torch.from_numpy(padded).to(device)
    return Forced(both[:, :-1], both[:, 1:], torch.from_numpy(real).to(device))


def caption_loss(logits: Tensor, targets: Tensor, real: Tensor, label_smoothing: float) -> Tensor:
    """The mean over captions of each one's mean negative log-probability.

    `logits` [real tokens, vocabulary] covers only the places where `real` [rows, T] holds.
    """
    losses = F.cross_entropy(
        logits.float(), targets[real], reduction="none", label_smoothing=label_smoothing
    )
    lengths = real.sum(dim=1, keepdim=True).expand_as(real)[real]
    return (losses / lengths).sum() / len(real)


def likelihood_loss(
    decoder: Decoder, captions: Sequence[Sequence[int]], label_smoothing: float = 0
) -> Tensor:
    """`caption_loss` of one caption for each of the decoder's inputs."""
    tokens, targets, real = force(captions, decoder.vocabulary.start, decoder.device)
    logits = decoder.logits(torch.arange(len(captions), device=decoder.device), tokens, real)
    return caption_loss(logits, targets, real, label_smoothing)
