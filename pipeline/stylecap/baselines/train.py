"""A baseline's first phase: the caption loss, on the batches that SACO would see."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from stylecap.baselines.network import Baseline
from stylecap.baselines.settings import BaselineSettings, Kind
from stylecap.errors import StylecapError
from stylecap.store.grids import Grids
from stylecap.store.manifest import Caption
from stylecap.store.results import Request
from stylecap.text.vocabulary import Vocabulary
from stylecap.training.likelihood import likelihood_loss
from stylecap.training.loop import train
from stylecap.training.mixing import PhotoBatch, stylized_validation
from stylecap.training.photo_task import PhotoTask
from stylecap.training.references import CiderValidation
from stylecap.training.run import Run
from stylecap.training.settings import MixedLikelihoodSettings
from stylecap.training.task import Epoch


class BaselineTraining(PhotoTask[PhotoBatch]):
    settings: MixedLikelihoodSettings

    def __init__(
        self,
        network: Baseline,
        triplets: Sequence[Caption],
        grids: Grids,
        validation: CiderValidation,
        settings: MixedLikelihoodSettings,
    ) -> None:
        super().__init__([Request(str(c.image), c.style) for c in triplets], grids, validation)
        self.network, self.settings, self.weights = network, settings, {"caption": 1.0}
        self.captions = [network.vocabulary.encode(row.text) for row in triplets]

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[PhotoBatch]:
        return Epoch(self.batches(rng))

    def forward(self, batch: PhotoBatch) -> dict[str, Tensor]:
        captions, smoothing = [self.captions[i] for i in batch.rows], self.settings.label_smoothing
        return {"caption": likelihood_loss(self.decoder(batch), captions, smoothing)}


def train_baseline(
    kind: Kind,
    captions: Sequence[Caption],
    grids: Grids,
    baseline: BaselineSettings,
    settings: MixedLikelihoodSettings,
    run: Run,
) -> Baseline:
    triplets = [caption for caption in captions if caption.split == "train" and caption.image]
    if not triplets:
        raise StylecapError("the baselines need training photos with captions")
    vocabulary = Vocabulary.of_corpus((row.text for row in triplets), baseline.network.min_count)
    styles = sorted({row.style for row in triplets})
    network = Baseline(kind, baseline.network, vocabulary, styles, grids.settings, grids.width)
    validation = stylized_validation(captions, styles, run.settings.val_size)
    train(BaselineTraining(network, triplets, grids, validation, settings), settings, run)
    return network
