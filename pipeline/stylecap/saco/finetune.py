"""SACO's second phase (Eq. 16): self-critical training on CIDEr."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from stylecap.retrieval.index import Rows
from stylecap.saco.mixing import mixed_batches, validation_styles
from stylecap.saco.network import Saco
from stylecap.saco.settings import SacoFinetuneSettings
from stylecap.store.grids import Grids
from stylecap.store.manifest import Caption
from stylecap.training.loop import train
from stylecap.training.references import CiderReward, CiderValidation, references_of
from stylecap.training.run import Run
from stylecap.training.self_critical import Reward, self_critical_terms
from stylecap.training.task import Epoch, Task, Validation

Batch = tuple[Rows, int]  # photos with styles, and a seed for their crops


class SacoFinetuning(Task[Batch]):
    starts_trained = True

    def __init__(
        self,
        network: Saco,
        captions: Sequence[Caption],
        grids: Grids,
        settings: SacoFinetuneSettings,
        val_size: int,
    ) -> None:
        super().__init__()
        self.network, self.grids, self.settings = network, grids, settings
        self.weights = {"policy": 1.0}
        references = references_of(caption for caption in captions if caption.split == "train")
        self.requests, self.cider = list(references), CiderReward(references)
        styles = validation_styles(network.styles)
        self.validation = CiderValidation([c for c in captions if c.style in styles], val_size)

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        settings = self.settings
        batches = mixed_batches(self.requests, settings.factual_share, settings.batch_size, rng)
        return Epoch([(rows, int(rng.integers(2**32))) for rows in batches])

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        rows, crop_seed = batch
        requests = [self.requests[row] for row in rows]
        self.network.eval()  # dropout would make the gradient another policy's than the samples'
        grids = self.grids.of(requests, np.random.default_rng(crop_seed))
        decoder = self.network.read(requests, grids)
        return self_critical_terms(decoder, requests, {"cider": Reward(self.cider)}, self.settings)

    def validate(self) -> Validation:
        return self.validation(lambda batch: self.network.read(batch, self.grids.of(batch)))


def finetune_saco(
    network: Saco,
    captions: Sequence[Caption],
    grids: Grids,
    settings: SacoFinetuneSettings,
    run: Run,
) -> None:
    train(SacoFinetuning(network, captions, grids, settings, run.settings.val_size), settings, run)
