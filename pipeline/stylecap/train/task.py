"""What a method hands to the training loop."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Epoch(Generic[Batch]):
    batches: Sequence[Batch]
    metrics: Mapping[str, float] = field(default_factory=dict)  # of how the batches were chosen
    samples: Sequence[Any] = ()  # a few of those choices, as JSON values


@dataclass(frozen=True)
class Validation:
    score: float  # the checkpoint with the highest is kept
    metrics: Mapping[str, float]
    samples: Sequence[str]  # a few captions for the log


class Task(nn.Module, ABC, Generic[Batch]):
    """Joins a network to its data and its named losses.

    All that a task learns lies in its weights and buffers. An epoch's plan may depend on those and
    on `rng`, and on nothing else: that is what lets a killed run end with the same weights.
    """

    weights: Mapping[str, float]  # of each loss; a term that has no weight is only logged
    starts_trained = False  # whether the starting weights may win on validation

    @abstractmethod
    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        """Chooses the epoch's batches. It is called without dropout or gradients."""

    @abstractmethod
    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The batch's named losses, each a mean over its examples."""

    @abstractmethod
    def validate(self) -> Validation:
        """Scores the present weights. It is called without dropout or gradients."""

    def micro_batch(self, batch: Batch, examples: slice) -> Batch:
        """Some of a batch's examples. Override it for a batch that cannot be sliced."""
        return batch[examples]  # type: ignore[index]

    def share(self, micro_batch: Batch, batch: Batch, loss: str) -> float:
        """The weight of a micro-batch's mean of a loss in the whole batch's mean."""
        return len(micro_batch) / len(batch)  # type: ignore[arg-type]

    def load(self, batch: Batch, device: torch.device, /) -> Batch:
        """Adds what the batch needs from the disk. For a GPU, this runs ahead in a thread."""
        return batch

    def after_step(self, batch: Batch) -> None:
        """Runs after the optimizer's step, for what is learnt without gradients."""
