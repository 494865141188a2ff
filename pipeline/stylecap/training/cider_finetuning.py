"""Self-critical training on CIDEr (SACO's Eq. 16), for any network that reads photos in a style."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from torch import Tensor

from stylecap.decoding.decoder import Decoder
from stylecap.store.grids import Grid, Grids
from stylecap.store.manifest import Caption
from stylecap.store.results import Request
from stylecap.training.loop import train
from stylecap.training.mixing import Rows, mixed_batches, stylized_validation
from stylecap.training.references import CiderReward, references_of
from stylecap.training.run import Run
from stylecap.training.self_critical import Reward, self_critical_terms
from stylecap.training.settings import CiderFinetuneSettings
from stylecap.training.task import Epoch, Task, Validation

Batch = tuple[Rows, int]  # photos with styles, and a seed for their crops


class PhotoNetwork(Protocol):
    """A torch module that captions photos in a style."""

    styles: list[str]

    def read(self, requests: Sequence[Request], grids: Mapping[str, Grid]) -> Decoder: ...


class CiderFinetuning(Task[Batch]):
    starts_trained = True

    def __init__(
        self,
        network: PhotoNetwork,
        captions: Sequence[Caption],
        grids: Grids,
        settings: CiderFinetuneSettings,
        val_size: int,
    ) -> None:
        super().__init__()
        self.network, self.grids, self.settings = network, grids, settings
        self.weights = {"policy": 1.0}
        references = references_of(caption for caption in captions if caption.split == "train")
        self.requests, self.cider = list(references), CiderReward(references)
        self.validation = stylized_validation(captions, network.styles, val_size)

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        settings = self.settings
        batches = mixed_batches(self.requests, settings.factual_share, settings.batch_size, rng)
        return Epoch([(rows, int(rng.integers(2**32))) for rows in batches])

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        rows, crop_seed = batch
        requests = [self.requests[row] for row in rows]
        self.eval()  # dropout would make the gradient another policy's than the samples'
        grids = self.grids.of(requests, np.random.default_rng(crop_seed))
        decoder = self.network.read(requests, grids)
        return self_critical_terms(decoder, requests, {"cider": Reward(self.cider)}, self.settings)

    def validate(self) -> Validation:
        return self.validation(lambda batch: self.network.read(batch, self.grids.of(batch)))


def finetune_on_cider(
    network: PhotoNetwork,
    captions: Sequence[Caption],
    grids: Grids,
    settings: CiderFinetuneSettings,
    run: Run,
) -> None:
    train(CiderFinetuning(network, captions, grids, settings, run.settings.val_size), settings, run)
