"""Self-critical fine-tuning on CIDEr (SACO's second phase), for any network that captions photos.

A plain caption scores well against a stylized reference, so CIDEr alone trades the style away.
`style_reward`, which is not in the paper, rewards keeping it.
"""

import logging
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from stylecap.config import CiderFinetuneSettings
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.classifier import StyleClassifier
from stylecap.text.corpus import NEEDS_TWO_STYLES
from stylecap.train.batches import PhotoBatch
from stylecap.train.captioning import PhotoNetwork, PhotoTask
from stylecap.train.loop import train
from stylecap.train.rewards import CiderReward, Reward, StyleReward
from stylecap.train.run import TrainingRun
from stylecap.train.self_critical import self_critical_terms
from stylecap.train.task import Epoch, Validation
from stylecap.train.validation import references_of, stylized_validation

log = logging.getLogger(__name__)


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
        classifier: StyleClassifier | None = None,
    ) -> None:
        references = references_of(caption for caption in captions if caption.split == "train")
        validation = stylized_validation(captions, network.styles, val_size)
        super().__init__(list(references), grids, validation)
        self.network, self.settings, self.weights = network, settings, {"policy": 1.0}
        self.rewards = {"cider": Reward(CiderReward(references))}
        if settings.style_reward and classifier and len(network.styles) > 1:
            rivals = [style for style in network.styles if style != FACTUAL]
            self.rewards["cls"] = Reward(StyleReward(classifier, rivals), settings.style_reward)
        elif settings.style_reward:
            log.info("`style_reward` plays no part: %s", NEEDS_TWO_STYLES)

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[PhotoBatch]:
        return Epoch(self.batches(rng))

    def forward(self, batch: PhotoBatch) -> dict[str, Tensor]:
        self.eval()  # with dropout, the gradient would not be that of the policy that sampled
        requests = [self.requests[row] for row in batch.rows]
        return self_critical_terms(self.decoder(batch), requests, self.rewards, self.settings)

    def validate(self) -> Validation:
        return self.validation(self.read, self.rewards.get("cls"))


def finetune_on_cider(
    network: PhotoNetwork,
    captions: Sequence[Caption],
    grids: Grids,
    settings: CiderFinetuneSettings,
    run: TrainingRun,
    classifier: StyleClassifier | None = None,
) -> None:
    task = CiderFinetuning(network, captions, grids, settings, run.settings.val_size, classifier)
    train(task, settings, run)
