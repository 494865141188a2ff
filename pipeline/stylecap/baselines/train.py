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
from stylecap.training.mixing import Rows, mixed_batches, stylized_validation
from stylecap.training.references import CiderValidation
from stylecap.training.run import Run
from stylecap.training.settings import MixedLikelihoodSettings
from stylecap.training.task import Epoch, Task, Validation

Batch = tuple[Rows, int]  # triplets, and a seed for their crops


class BaselineTraining(Task[Batch]):
    def __init__(
        self,
        network: Baseline,
        triplets: Sequence[Caption],
        grids: Grids,
        validation: CiderValidation,
        settings: MixedLikelihoodSettings,
    ) -> None:
        super().__init__()
        self.network, self.grids, self.validation = network, grids, validation
        self.settings, self.weights = settings, {"caption": 1.0}
        self.requests = [Request(str(row.image), row.style) for row in triplets]
        self.captions = [network.vocabulary.encode(row.text) for row in triplets]

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        settings = self.settings
        batches = mixed_batches(self.requests, settings.factual_share, settings.batch_size, rng)
        return Epoch([(rows, int(rng.integers(2**32))) for rows in batches])

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        rows, crop_seed = batch
        requests, captions = [self.requests[i] for i in rows], [self.captions[i] for i in rows]
        grids = self.grids.of(requests, np.random.default_rng(crop_seed))
        decoder = self.network.read(requests, grids)
        return {"caption": likelihood_loss(decoder, captions, self.settings.label_smoothing)}

    def validate(self) -> Validation:
        return self.validation(lambda batch: self.network.read(batch, self.grids.of(batch)))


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
