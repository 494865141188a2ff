"""MemCap's training (Algorithm 1). Each of its phases writes sentences back from scene graphs.

1. `pretrain_memcap`: factual sentences by cross-entropy (Eq. 7), without the memory.
2. `train_memcap`: stylized sentences by cross-entropy, from their content's graph and the memory.
3. `finetune_memcap`: self-critical training (Eq. 8) on content, style and fluency (Eq. 9).

Two defaults depart from the paper:

- Algorithm 1 pre-trains on the graph of Up-Down's one caption, paired with all of a photo's human
  captions, which teaches the network to say what is not in the graph. That is `graphs: image`;
  `graphs: caption` gives each sentence its own graph.
- The paper's classifier tells a style from factual text, so one style's phrase can earn every style
  its reward. With `rival_styles`, a caption must also read more like its own style than the others.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from stylecap.batching import in_batches, shuffled_batches
from stylecap.config import (
    GREEDY,
    LikelihoodSettings,
    MemcapFinetuneSettings,
    MemcapPretrainSettings,
    MemcapSettings,
)
from stylecap.decode.search import write_captions
from stylecap.lm.decoder import Decoder, likelihood_loss
from stylecap.memcap.model import Memcap
from stylecap.memcap.sentences import Sentence, TrainingText
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.classifier import StyleClassifier
from stylecap.text.corpus import styles_to_learn
from stylecap.text.ngrams import TrigramModel
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.vocabulary import Vocabulary
from stylecap.text.words import scored_words, split_words
from stylecap.train.loop import train
from stylecap.train.rewards import CiderReward, Reward, Scores, StyleReward
from stylecap.train.run import TrainingRun
from stylecap.train.self_critical import self_critical_terms
from stylecap.train.task import Epoch, Task, Validation
from stylecap.train.validation import SAMPLES_IN_LOG

Batch = Sequence[Sentence]  # all factual, or all stylized


@dataclass(frozen=True)
class RewardModels:
    """What Eq. 9 scores style and fluency with. Both are fitted on training text alone."""

    classifier: StyleClassifier
    language_models: Mapping[str, TrigramModel]

    def perplexity(self, sources: Batch, texts: Sequence[str]) -> Scores:
        models = (self.language_models[source.style] for source in sources)
        return np.array([m.perplexity(scored_words(t)) for m, t in zip(models, texts, strict=True)])


def pretrain_memcap(
    corpus: TrainingText,
    captions: Sequence[Caption],
    image_graphs: Mapping[str, SceneGraph],
    memcap: MemcapSettings,
    settings: MemcapPretrainSettings,
    run: TrainingRun,
) -> Memcap:
    """Phase 1: a new network, trained on factual sentences."""
    styles = styles_to_learn(captions, memcap.styles)
    if settings.graphs == "image":
        of_photos = {
            c.id: image_graphs[c.image] for c in captions if c.style == FACTUAL and c.image
        }
        corpus = TrainingText(corpus.rows, {**corpus.graphs, **of_photos})
    words = (word for each in corpus.training([FACTUAL, *styles]) for word in _words(each))
    network = Memcap(memcap, Vocabulary.of_words(words, memcap.network.min_count), styles)
    validation = corpus.validation([FACTUAL], run.settings.val_size)
    train(Likelihood(network, corpus.training([FACTUAL]), validation, settings), settings, run)
    return network


def train_memcap(
    network: Memcap, corpus: TrainingText, settings: LikelihoodSettings, run: TrainingRun
) -> None:
    """Phase 2: stylized sentences, which also fill the memory."""
    sentences = corpus.training(network.styles)
    if network.settings.memory.write == "mean":
        fill_memory(network, sentences, np.random.default_rng(run.settings.seed))
    validation = corpus.validation(network.styles, run.settings.val_size)
    train(Likelihood(network, sentences, validation, settings), settings, run)


def finetune_memcap(
    network: Memcap,
    corpus: TrainingText,
    reward_models: RewardModels,
    settings: MemcapFinetuneSettings,
    run: TrainingRun,
) -> None:
    """Phase 3: self-critical training on the stylized sentences."""
    training = corpus.training(network.styles)
    validation = corpus.validation(network.styles, run.settings.val_size)
    train(MemcapFinetuning(network, training, validation, reward_models, settings), settings, run)


class Reconstruction(Task[Batch]):
    """What the phases share: it reads graphs, and writes to the memory (Eq. 1) after a step."""

    def __init__(self, network: Memcap, training: Batch, validation: Batch, size: int) -> None:
        super().__init__()
        self.network, self.batch_size = network, size
        self.sentences, self.held_out = training, validation
        self.stylized = training[0].style != FACTUAL
        self.uses_memory = self.stylized and network.settings.memory.enabled

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        passes = math.ceil(self.network.settings.min_epoch / len(self.sentences))
        return Epoch(shuffled_batches([*self.sentences] * passes, self.batch_size, rng))

    def read(self, batch: Batch) -> Decoder:
        styles = [sentence.style for sentence in batch] if self.stylized else None
        return self.network.read([sentence.graph for sentence in batch], styles)

    @torch.no_grad()
    def after_step(self, batch: Batch) -> None:
        if self.uses_memory:
            styles = self.network.style_ids([sentence.style for sentence in batch])
            self.network.memory.write(styles, *embed(self.network, batch))

    def slots_in_use(self) -> dict[str, float]:
        """How many of a style's slots are some validation sentence's first choice, on average."""
        if not self.uses_memory:
            return {}
        used: set[tuple[int, int]] = set()
        for batch in in_batches(self.held_out, self.batch_size):
            styles = self.network.style_ids([sentence.style for sentence in batch])
            e_c = self.network.content_vectors([sentence.graph for sentence in batch])
            slots = self.network.memory.address(styles, e_c).argmax(dim=1)
            used.update(zip(styles.tolist(), slots.tolist(), strict=True))
        return {"slots_in_use": len(used) / len({style for style, _ in used})}

    def samples(self) -> list[str]:
        shown = self.held_out[:SAMPLES_IN_LOG]
        written = write_captions(self.read, shown, GREEDY)
        return [f"{s.style}: {s.text} -> {text}" for s, text in zip(shown, written, strict=True)]


class Likelihood(Reconstruction):
    """Eq. 7, on factual or on stylized sentences."""

    def __init__(
        self, network: Memcap, training: Batch, validation: Batch, settings: LikelihoodSettings
    ) -> None:
        super().__init__(network, training, validation, settings.batch_size)
        self.weights, self.label_smoothing = {"caption": 1.0}, settings.label_smoothing

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return {"caption": self._loss(batch, self.label_smoothing)}

    def validate(self) -> Validation:
        figures = {"caption": self._held_out_loss()}
        if self.uses_memory:  # a useful memory does better than its own mean
            with mean_memory(self.network, self.held_out):
                figures["caption_mean_memory"] = self._held_out_loss()
        return Validation(-figures["caption"], figures | self.slots_in_use(), self.samples())

    def _held_out_loss(self) -> float:
        batches = in_batches(self.held_out, self.batch_size)
        return sum(float(self._loss(b, 0)) * len(b) for b in batches) / len(self.held_out)

    def _loss(self, batch: Batch, label_smoothing: float) -> Tensor:
        decoder = self.read(batch)
        captions = [decoder.vocabulary.encode(sentence.text) for sentence in batch]
        return likelihood_loss(decoder, captions, label_smoothing)


def mean_memory(network: Memcap, sentences: Batch) -> AbstractContextManager[None]:
    """An ablation: within the block, m is its mean over these sentences in each style."""
    styles = network.style_ids([sentence.style for sentence in sentences])
    return network.memory.averaged(styles, network.content_vectors([s.graph for s in sentences]))


def embed(network: Memcap, sentences: Batch) -> tuple[Tensor, Tensor]:
    """Eq. 1's e_c and e_s."""
    e_c = network.content_vectors([sentence.graph for sentence in sentences])
    return e_c, network.style_vectors([sentence.style_words for sentence in sentences])


def _words(sentence: Sentence) -> list[str]:
    """A sentence's words, and its graph's labels: those are lemmas, which no text may have."""
    written = split_words(sentence.text)
    return [*written, *sentence.graph.label_words().difference(written)]


@torch.no_grad()
def fill_memory(network: Memcap, sentences: Sequence[Sentence], rng: np.random.Generator) -> None:
    """Starts each slot from a sentence with style words, repeating some if there are too few."""
    for number, style in enumerate(network.styles):
        own = [sentence for sentence in sentences if sentence.style == style]
        own = [sentence for sentence in own if sentence.style_words] or own
        drawn = np.resize(rng.permutation(len(own)), network.settings.memory.slots)
        network.memory.fill(number, *embed(network, [own[i] for i in drawn]))


class MemcapFinetuning(Reconstruction):
    """Eq. 8, with the rewards of Eq. 9."""

    starts_trained = True

    def __init__(
        self,
        network: Memcap,
        training: Batch,
        validation: Batch,
        reward_models: RewardModels,
        settings: MemcapFinetuneSettings,
    ) -> None:
        super().__init__(network, training, validation, settings.batch_size)
        self.reward_models, self.settings, self.weights = reward_models, settings, {"policy": 1.0}
        rivals = network.styles if settings.rival_styles else ()
        self.is_styled = StyleReward(reward_models.classifier, rivals)
        self.cider, self.held_out_cider = _against_itself(training), _against_itself(validation)

    def rewards(self) -> dict[str, Reward[Sentence]]:
        """Eq. 9. A lower perplexity is the gain, so its weight is negative."""
        weights = self.settings.rewards
        return {
            "cider": Reward(self.cider, weights.cider),
            "cls": Reward(self.is_styled, weights.cls),
            "ppl": Reward(self.reward_models.perplexity, -weights.ppl, sign_only=True),
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        self.network.eval()  # with dropout, the gradient would not be the sampling policy's
        return self_critical_terms(self.read(batch), batch, self.rewards(), self.settings)

    def validate(self) -> Validation:
        """The two rewards that need no baseline, on validation sentences; no photo is involved."""
        written = write_captions(self.read, self.held_out, GREEDY)
        cider = float(self.held_out_cider(self.held_out, written).mean())
        styled = float(self.is_styled(self.held_out, written).mean())
        figures = {
            "cider": 100 * cider,
            "cls": 100 * styled,
            "ppl": float(np.median(self.reward_models.perplexity(self.held_out, written))),
        }
        score = self.settings.rewards.cider * cider + self.settings.rewards.cls * styled
        return Validation(score, figures | self.slots_in_use(), self.samples())


def _against_itself(sentences: Batch) -> CiderReward[Sentence]:
    """CIDEr-D with each source sentence as its caption's only reference."""
    return CiderReward({sentence: [sentence.text] for sentence in sentences})
