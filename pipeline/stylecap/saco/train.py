"""SACO's first phase (Eq. 15): the caption loss, and two contrasts on retrieved examples.

The paper contrasts every triplet. In a small network that starts from nothing, the contrasts'
gradients then drown the caption's, so `contrast_weight` can scale both down, and `anchor_share` can
estimate them from a share of each batch.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from stylecap.progress import track
from stylecap.retrieval.index import Rows, TripletIndex
from stylecap.retrieval.mining import NONE, Examples, Miner
from stylecap.retrieval.object_index import load_object_index, training_triplets
from stylecap.saco.encoder import pooled_visual, style_feature
from stylecap.saco.gpt2 import Gpt2Decoder
from stylecap.saco.losses import comp, contrast, pointwise
from stylecap.saco.network import Saco
from stylecap.saco.settings import SacoSettings, SacoTrainSettings
from stylecap.store.files import write_json
from stylecap.store.grids import Grids
from stylecap.store.manifest import Caption
from stylecap.store.results import Request
from stylecap.training.likelihood import Forced, caption_loss, force
from stylecap.training.loop import train
from stylecap.training.mixing import mixed_batches, stylized_validation
from stylecap.training.references import CiderValidation
from stylecap.training.run import Run
from stylecap.training.task import Epoch, Task, Validation

EMBEDDING_BATCH = 256


@dataclass(frozen=True)
class Batch:
    rows: Rows  # triplets whose captions are learnt
    examples: Examples | None  # for the contrast
    crop_seed: int


class Pass(NamedTuple):
    """What the network makes of some triplets."""

    decoder: Gpt2Decoder
    encoded: Tensor  # [pairs, 50, width]: one for each distinct photo and style
    pairs: Tensor  # [rows]: each triplet's place in `encoded`
    forced: Forced
    states: Tensor  # [rows, T, width]


class SacoTraining(Task[Batch]):
    def __init__(
        self,
        network: Saco,
        triplets: Sequence[Caption],
        grids: Grids,
        index: TripletIndex,
        validation: CiderValidation,
        saco: SacoSettings,
        settings: SacoTrainSettings,
    ) -> None:
        super().__init__()
        self.network, self.grids, self.index, self.validation = network, grids, index, validation
        self.saco, self.settings = saco, settings
        scale = settings.contrast_weight
        self.weights = {"caption": 1.0, "svc": scale * saco.alpha, "stc": scale * saco.beta}
        self.requests = [Request(str(row.image), row.style) for row in triplets]
        self.captions = [network.vocabulary.encode(row.text) for row in triplets]
        self.photos, self.styles = (
            np.unique(column, return_inverse=True)[1] for column in zip(*self.requests, strict=True)
        )

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        settings = self.settings
        batches = mixed_batches(self.requests, settings.factual_share, settings.batch_size, rng)
        crop_seeds = rng.integers(2**32, size=len(batches)).tolist()
        if self.saco.alpha == self.saco.beta == 0:
            return Epoch(list(map(Batch, batches, [None] * len(batches), crop_seeds)))
        anchors = [
            rng.permutation(rows)[: math.ceil(settings.anchor_share * len(rows))]
            for rows in batches
        ]
        if epoch > 0:
            self.index = self._rebuilt_index()
        miner = Miner(
            self.index, self.photos, self.styles, np.concatenate(anchors), epoch, self.saco, rng
        )
        examples = list(map(miner.pick, anchors, batches))
        return Epoch(list(map(Batch, batches, examples, crop_seeds)), miner.figures())

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        examples, own = batch.examples, len(batch.rows)
        if examples is None or len(examples.anchors) == 0:
            rows, examples = batch.rows, None
        else:
            mined = np.concatenate([examples.positives, examples.negatives.ravel()])
            rows = np.concatenate([batch.rows, np.setdiff1d(mined, [NONE, *batch.rows])])
        seen = self._pass(rows, np.random.default_rng(batch.crop_seed))
        targets, real = seen.forced.targets[:own], seen.forced.real[:own]
        logits = seen.decoder.head(seen.states[:own][real])
        terms = {"caption": caption_loss(logits, targets, real, self.settings.label_smoothing)}
        return terms | self._contrasts(seen, rows, examples) if examples else terms

    def validate(self) -> Validation:
        return self.validation(lambda batch: self.network.read(batch, self.grids.of(batch)))

    def _contrasts(self, seen: Pass, rows: Rows, examples: Examples) -> dict[str, Tensor]:
        place = np.full(len(self.requests) + 1, NONE)  # the spare last entry keeps NONE as NONE
        place[rows] = np.arange(len(rows))
        anchors, positives, negatives = (
            torch.from_numpy(place[part]).to(seen.pairs)
            for part in (examples.anchors, examples.positives, examples.negatives)
        )

        def pull(vectors: Tensor) -> Tensor:
            return contrast(vectors, anchors, positives, negatives, self.saco.tau)

        r, s = (f(seen.encoded).index_select(0, seen.pairs) for f in (pooled_visual, style_feature))
        h = self.network.triplet_vectors(seen.states, seen.forced.real)
        terms = {"svc": pull(r) + pull(s)}  # Eq. 5
        if self.saco.triplet_loss == "contrastive":
            return terms | {"stc": pull(h)}  # Eq. 10
        # A mismatched triplet is the anchor's photo and style with its first negative's caption.
        anchors, others = anchors[negatives[:, 0] != NONE], negatives[negatives[:, 0] != NONE, 0]
        if len(anchors) == 0:
            return terms
        tokens, real = seen.forced.tokens[others], seen.forced.real[others]
        states = seen.decoder.states(seen.pairs[anchors], tokens, real)
        mismatched = self.network.triplet_vectors(states, real)
        scores = self.network.match(torch.stack([h.index_select(0, anchors), mismatched])).float()
        rival = pointwise if self.saco.triplet_loss == "pointwise" else comp
        return terms | {"stc": rival(*scores)}

    def _pass(self, rows: Rows, crops: np.random.Generator | None = None) -> Pass:
        network, requests = self.network, [self.requests[row] for row in rows]
        distinct = {request: i for i, request in enumerate(dict.fromkeys(requests))}
        pairs = torch.tensor([distinct[request] for request in requests], device=network.device)
        encoded = network.encode(list(distinct), self.grids.of(requests, crops))
        forced = force([self.captions[row] for row in rows], network.vocabulary.start, pairs.device)
        decoder = network.decoder(encoded)
        states = decoder.states(pairs, forced.tokens, forced.real)
        return Pass(decoder, encoded, pairs, forced, states)

    def _rebuilt_index(self) -> TripletIndex:
        """The index of Eq. 12 and 13's vectors as the network now has them."""
        count = len(self.requests)
        roi, triplet = np.empty((2, count, self.saco.network.width), np.float32)
        for start in track(range(0, count, EMBEDDING_BATCH), "embedding triplets", "batches"):
            rows = np.arange(start, min(start + EMBEDDING_BATCH, count))
            seen = self._pass(rows)
            roi[rows] = pooled_visual(seen.encoded)[seen.pairs].float().cpu()
            triplet[rows] = self.network.triplet_vectors(seen.states, seen.forced.real).cpu()
        return self.index.with_embeddings(roi, triplet)


@dataclass(frozen=True)
class IndexFiles:
    objects: Path  # read: the first epoch's index
    rows: Path  # read: what its rows stand for
    last: Path  # written: the last epoch's index
    mining: Path  # written: each epoch's figures


def train_saco(
    captions: Sequence[Caption],
    grids: Grids,
    files: IndexFiles,
    saco: SacoSettings,
    settings: SacoTrainSettings,
    run: Run,
) -> Saco:
    triplets = training_triplets(captions)
    index = load_object_index(files.objects, files.rows, triplets)
    network = Saco.untrained(saco.network, triplets, grids)
    validation = stylized_validation(captions, network.styles, run.settings.val_size)
    task = SacoTraining(network, triplets, grids, index, validation, saco, settings)
    progress = train(task, settings, run)
    task.index.save(files.last)
    write_json(files.mining, progress.plans)
    return network
