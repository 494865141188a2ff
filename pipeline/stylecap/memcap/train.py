"""What Algorithm 1's three phases share: writing sentences back from their graphs."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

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
from stylecap.memcap.decompose import Decomposition, read_decompositions
from stylecap.memcap.model import Memcap
from stylecap.store.cache import fixed_subset
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.text.classifier import StyleClassifier
from stylecap.text.corpus import styles_to_learn
from stylecap.text.ngrams import TrigramModel
from stylecap.text.scene_graph import SceneGraph, read_graphs
from stylecap.text.vocabulary import Vocabulary
from stylecap.text.words import join_words, scored_words, split_words
from stylecap.train.captioning import SAMPLES_IN_LOG
from stylecap.train.checkpoint import TrainingRun
from stylecap.train.loop import train
from stylecap.train.rewards import CiderReward, Reward, Scores, StyleReward
from stylecap.train.self_critical import self_critical_terms
from stylecap.train.task import Epoch, Task, Validation

log = logging.getLogger(__name__)


# The text that MemCap learns from. A sentence here has no photo and no id: it is unpaired.


@dataclass(frozen=True)
class Sentence:
    style: str
    text: str
    style_words: tuple[str, ...]
    graph: SceneGraph  # of its content part


class TrainingText:
    def __init__(self, rows: Iterable[Decomposition], graphs: Mapping[str, SceneGraph]) -> None:
        self.rows, self.graphs = [row for row in rows if row.words], graphs

    @classmethod
    def read(cls, decomposed: Path, graphs: Path) -> "TrainingText":
        return cls(read_decompositions(decomposed), read_graphs(graphs))

    def training(self, styles: Sequence[str]) -> list[Sentence]:
        return self._sentences("train", styles)

    def validation(self, styles: Sequence[str], size: int) -> list[Sentence]:
        sentences = self._sentences("val", styles)
        if not sentences:
            log.warning("there is no validation text in these styles: validating on training text")
        return fixed_subset(sentences or self.training(styles), size)

    def _sentences(self, split: str, styles: Sequence[str]) -> list[Sentence]:
        """Sorted, since the order of a data set's lines tells which photo each came with."""
        sentences = (
            Sentence(row.style, join_words(row.words), tuple(row.style_words), self.graphs[row.id])
            for row in self.rows
            if row.split == split and row.style in styles
        )
        return sorted(sentences, key=repr)


Batch = Sequence[Sentence]  # all factual, or all stylized


class Reconstruction(Task[Batch]):
    """Reads graphs, and writes each stylized batch to the memory once the step is taken."""

    def __init__(self, network: Memcap, training: Batch, validation: Batch, size: int) -> None:
        super().__init__()
        self.network, self.batch_size = network, size
        self.sentences, self.held_out = training, validation
        self.stylized = training[0].style != FACTUAL
        self.remembers = self.stylized and network.settings.memory.enabled

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        passes = math.ceil(self.network.settings.min_epoch / len(self.sentences))
        return Epoch(shuffled_batches([*self.sentences] * passes, self.batch_size, rng))

    def read(self, batch: Batch) -> Decoder:
        styles = [sentence.style for sentence in batch] if self.stylized else None
        return self.network.read([sentence.graph for sentence in batch], styles)

    @torch.no_grad()
    def after_step(self, batch: Batch) -> None:
        if self.remembers:
            styles = self.network.style_ids([sentence.style for sentence in batch])
            self.network.memory.write(styles, *embed(self.network, batch))

    def slots_in_use(self) -> dict[str, float]:
        """How many of a style's slots are some validation sentence's first choice, on average."""
        if not self.remembers:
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
        if self.remembers:  # if this is no higher, the slots tell the captioner nothing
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
    styles = network.style_ids([sentence.style for sentence in sentences])
    return network.memory.averaged(styles, network.content_vectors([s.graph for s in sentences]))


def embed(network: Memcap, sentences: Batch) -> tuple[Tensor, Tensor]:
    """Eq. 1's e_c and e_s."""
    e_c = network.content_vectors([sentence.graph for sentence in sentences])
    return e_c, network.style_vectors([sentence.style_words for sentence in sentences])


# MemCap's first phase: factual sentences from graphs, with the memory silent.
#
# Algorithm 1 pairs the graph of Up-Down's one caption with all of a photo's human captions, which
# teaches the network to say what is not in the graph. That stays as `graphs: image`; `caption` gives
# each sentence its own graph.


def pretrain_memcap(
    corpus: TrainingText,
    captions: Sequence[Caption],
    image_graphs: Mapping[str, SceneGraph],
    memcap: MemcapSettings,
    settings: MemcapPretrainSettings,
    run: TrainingRun,
) -> Memcap:
    styles = styles_to_learn(captions, memcap.styles)
    if settings.graphs == "image":
        seen = {c.id: image_graphs[c.image] for c in captions if c.style == FACTUAL and c.image}
        corpus = TrainingText(corpus.rows, {**corpus.graphs, **seen})
    words = (word for each in corpus.training([FACTUAL, *styles]) for word in _words(each))
    network = Memcap(memcap, Vocabulary.of_words(words, memcap.network.min_count), styles)
    validation = corpus.validation([FACTUAL], run.settings.val_size)
    train(Likelihood(network, corpus.training([FACTUAL]), validation, settings), settings, run)
    return network


def _words(sentence: Sentence) -> list[str]:
    """With those of its graph's labels: they are lemmas, which the text itself may never use."""
    written = split_words(sentence.text)
    return [*written, *sentence.graph.label_words().difference(written)]


# MemCap's second phase: stylized sentences from their content's graph and the memory.


def train_memcap(
    network: Memcap, corpus: TrainingText, settings: LikelihoodSettings, run: TrainingRun
) -> None:
    sentences = corpus.training(network.styles)
    if network.settings.memory.write == "mean":
        fill_memory(network, sentences, np.random.default_rng(run.settings.seed))
    validation = corpus.validation(network.styles, run.settings.val_size)
    train(Likelihood(network, sentences, validation, settings), settings, run)


@torch.no_grad()
def fill_memory(network: Memcap, sentences: Sequence[Sentence], rng: np.random.Generator) -> None:
    """Starts each slot from a sentence with style words, repeating some if there are too few."""
    for number, style in enumerate(network.styles):
        own = [sentence for sentence in sentences if sentence.style == style]
        own = [sentence for sentence in own if sentence.style_words] or own
        drawn = np.resize(rng.permutation(len(own)), network.settings.memory.slots)
        network.memory.fill(number, *embed(network, [own[i] for i in drawn]))


# MemCap's third phase (Eq. 8 and 9): self-critical training on content, style and fluency.
#
# The paper's classifier tells a style from factual text, so one style's phrase can earn every style
# its reward. With `rival_styles`, a caption must also read more like its own style than the others.


@dataclass(frozen=True)
class RewardModels:
    classifier: StyleClassifier
    language_models: Mapping[str, TrigramModel]

    def perplexity(self, sources: Batch, texts: Sequence[str]) -> Scores:
        models = (self.language_models[source.style] for source in sources)
        return np.array([m.perplexity(scored_words(t)) for m, t in zip(models, texts, strict=True)])


class MemcapFinetuning(Reconstruction):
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
        self.network.eval()  # dropout would make the gradient another policy's than the samples'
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


def finetune_memcap(
    network: Memcap,
    corpus: TrainingText,
    reward_models: RewardModels,
    settings: MemcapFinetuneSettings,
    run: TrainingRun,
) -> None:
    training = corpus.training(network.styles)
    validation = corpus.validation(network.styles, run.settings.val_size)
    train(MemcapFinetuning(network, training, validation, reward_models, settings), settings, run)


def _against_itself(sentences: Batch) -> CiderReward[Sentence]:
    return CiderReward({sentence: [sentence.text] for sentence in sentences})
