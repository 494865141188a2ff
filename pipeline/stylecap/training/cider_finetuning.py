"""Self-critical training on CIDEr (SACO's Eq. 16), for any network that reads photos in a style."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from stylecap.store.grids import Grids
from stylecap.store.manifest import Caption
from stylecap.training.loop import train
from stylecap.training.mixing import PhotoBatch, stylized_validation
from stylecap.training.photo_task import PhotoNetwork, PhotoTask
from stylecap.training.references import CiderReward, references_of
from stylecap.training.run import Run
from stylecap.training.self_critical import Reward, self_critical_terms
from stylecap.training.settings import CiderFinetuneSettings
from stylecap.training.task import Epoch


class CiderFinetuning(PhotoTask[PhotoBatch]):
    starts_trained = True
    settings: CiderFinetuneSettings

    def __init__(
        self,
        network: PhotoNetwork,
        captions: Sequence[Caption],
        grids: Grids,
        settings: CiderFinetuneSettings,
        val_size: int,
    ) -> None:
        references = references_of(caption for caption in captions if caption.split == "train")
        validation = stylized_validation(captions, network.styles, val_size)
        super().__init__(list(references), grids, validation)
        self.network, self.settings, self.weights = network, settings, {"policy": 1.0}
        self.rewards = {"cider": Reward(CiderReward(references))}

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[PhotoBatch]:
        return Epoch(self.batches(rng))

    def forward(self, batch: PhotoBatch) -> dict[str, Tensor]:
        self.eval()  # dropout would make the gradient another policy's than the samples'
        requests = [self.requests[row] for row in batch.rows]
        return self_critical_terms(self.decoder(batch), requests, self.rewards, self.settings)


def finetune_on_cider(
    network: PhotoNetwork,
    captions: Sequence[Caption],
    grids: Grids,
    settings: CiderFinetuneSettings,
    run: Run,
) -> None:
    train(CiderFinetuning(network, captions, grids, settings, run.settings.val_size), settings, run)
