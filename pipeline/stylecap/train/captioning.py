"""The base of the tasks that caption photos in a style: SACO's and the baselines'."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np
import torch

from stylecap.config import CiderFinetuneSettings, MixedLikelihoodSettings
from stylecap.lm.decoder import Decoder
from stylecap.store.grids import GridBatch, Grids
from stylecap.store.manifest import Request
from stylecap.train.batches import PhotoBatch, mixed_batches
from stylecap.train.task import Task, Validation
from stylecap.train.validation import CiderValidation

Batch = TypeVar("Batch", bound=PhotoBatch)


class PhotoNetwork(Protocol):
    """A torch module that captions photos in a style."""

    styles: list[str]

    def read(self, requests: Sequence[Request], grids: GridBatch) -> Decoder: ...


class PhotoTask(Task[Batch]):
    """Batches, reads and validates. A subclass sets `network` and `settings`, and adds losses."""

    network: PhotoNetwork
    settings: MixedLikelihoodSettings | CiderFinetuneSettings

    def __init__(
        self, requests: Sequence[Request], grids: Grids, validation: CiderValidation
    ) -> None:
        super().__init__()
        self.requests, self.grids, self.validation = requests, grids, validation

    def batches(self, rng: np.random.Generator) -> list[PhotoBatch]:
        settings = self.settings
        return mixed_batches(self.requests, settings.factual_share, settings.batch_size, rng)

    def load(self, batch: Batch, device: torch.device) -> Batch:
        return batch.loaded(self.requests, self.grids, device)

    def decoder(self, batch: Batch) -> Decoder:
        """The network's decoder for a training batch."""
        requests = [self.requests[row] for row in batch.rows]
        return self.network.read(requests, batch.read(self.requests, self.grids))

    def read(self, requests: Sequence[Request]) -> Decoder:
        """The network's decoder for the centre crops of any photos."""
        return self.network.read(requests, self.grids.of(requests))

    def validate(self) -> Validation:
        return self.validation(self.read)
