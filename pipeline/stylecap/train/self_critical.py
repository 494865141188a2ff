"""The self-critical step (Rennie et al., 2017): SACO's Eq. 16, and MemCap's Eq. 8 and 9."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from stylecap.config import GREEDY, CiderFinetuneSettings, SelfCriticalSettings
from stylecap.decode.logits import LogitsMask
from stylecap.decode.sample import sample
from stylecap.decode.search import beam_search
from stylecap.lm.decoder import Decoder, teacher_forcing
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.classifier import StyleClassifier
from stylecap.text.corpus import NEEDS_TWO_STYLES
from stylecap.train.captioning import (
    PhotoBatch,
    PhotoNetwork,
    PhotoTask,
    references_of,
    stylized_validation,
)
from stylecap.train.checkpoint import TrainingRun
from stylecap.train.loop import train
from stylecap.train.rewards import CiderReward, Reward, Scores, Source, StyleReward
from stylecap.train.task import Epoch, Validation

log = logging.getLogger(__name__)


def self_critical_terms(
    decoder: Decoder,
    sources: Sequence[Source],
    rewards: Mapping[str, Reward[Source]],
    settings: SelfCriticalSettings,
) -> dict[str, Tensor]:
    """The `policy` loss of captions sampled for the `sources` that `decoder` has read.

    Each reward's mean comes with it, for the curves.
    """
    count, decode = len(decoder), decoder.vocabulary.decode
    inputs = torch.arange(count, device=decoder.device).repeat_interleave(settings.samples)
    sampled = sample(decoder, inputs, GREEDY.max_words, settings.temperature)
    texts = [decode(caption) for caption in sampled]
    repeated, greedy = [sources[i] for i in inputs.tolist()], None
    if settings.baseline == "greedy":
        greedy = [decode(caption) for caption in beam_search(decoder, GREEDY)]
    torch.clear_autocast_cache()  # weights that were cast while sampling carry no gradient

    terms, advantage = {}, np.zeros((count, settings.samples))
    for name, reward in rewards.items():
        scores = reward.score(repeated, texts).reshape(count, settings.samples)
        baseline = reward.score(sources, greedy)[:, None] if greedy else mean_of_others(scores)
        gain = scores - baseline
        advantage += reward.weight * (np.sign(gain.round(9)) if reward.sign_only else gain)
        terms[name] = torch.tensor(scores.mean())
    policy = policy_loss(decoder, inputs, sampled, advantage.ravel(), settings.temperature)
    return {"policy": policy} | terms


def mean_of_others(scores: Scores) -> Scores:
    """For each sample of `scores` [inputs, samples], the mean of its input's other samples."""
    return (scores.sum(axis=1, keepdims=True) - scores) / (scores.shape[1] - 1)


def policy_loss(
    decoder: Decoder,
    inputs: Tensor,
    captions: Sequence[Sequence[int]],
    advantage: Scores,
    temperature: float = 1,
) -> Tensor:
    """REINFORCE: the mean of -advantage x log p(caption), with p as the sampler had it."""
    vocabulary, device = decoder.vocabulary, decoder.device
    tokens, targets, mask = teacher_forcing(captions, vocabulary.start, device)
    logits = decoder.logits(inputs, tokens, mask).float() / temperature
    logits = LogitsMask(vocabulary, GREEDY.max_words, device).apply_along(logits, targets, mask)
    surprise = F.cross_entropy(logits, targets[mask], reduction="none")  # [real tokens]
    weights = torch.as_tensor(advantage, dtype=torch.float32, device=device)
    return (weights[:, None].expand_as(mask)[mask] * surprise).sum() / len(captions)


# Self-critical training on CIDEr (SACO's Eq. 16), for any network that reads photos in a style.
#
# A plain caption scores well against a stylized reference, so CIDEr alone trades the style away.
# `style_reward`, which is ours, pays for keeping it.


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
        self.eval()  # dropout would make the gradient another policy's than the samples'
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
