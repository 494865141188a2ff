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
    figures: Mapping[str, float] = field(default_factory=dict)  # about how they were chosen
    notes: Sequence[Any] = ()  # examples of that, as JSON values


@dataclass(frozen=True)
class Validation:
    score: float  # the checkpoint with the highest is kept
    figures: Mapping[str, float]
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
        """The epoch's batches. Called without dropout or gradients."""

    @abstractmethod
    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The batch's named losses, each a mean over its examples."""

    def part(self, batch: Batch, examples: slice) -> Batch:
        """Some of a batch, which has a length. A batch that cannot be sliced needs its own way."""
        return batch[examples]  # type: ignore[index]

    def share(self, part: Batch, batch: Batch, loss: str) -> float:
        """What a part's mean of a loss counts for in the batch's."""
        return len(part) / len(batch)  # type: ignore[arg-type]

    def load(self, part: Batch, device: torch.device) -> Batch:
        """With what it needs from the disk. For a GPU, this runs ahead in a thread."""
        return part

    def after_step(self, batch: Batch) -> None:
        """Called after the optimizer's step, for what is learnt without gradients."""

    @abstractmethod
    def validate(self) -> Validation:
        """Called without dropout or gradients."""
