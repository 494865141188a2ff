"""SACO's first phase: each epoch mines examples, and each step lowers Eq. 15.

The paper contrasts every triplet. `anchor_share` can estimate the contrasts from a share of each
batch, which saves encoding a positive and a negative for the rest.
"""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from stylecap import distributed
from stylecap.config import SacoSettings, SacoTrainSettings
from stylecap.saco.encoder import pooled_visual
from stylecap.saco.losses import Objective
from stylecap.saco.mining import NONE, Examples, Miner
from stylecap.saco.model import Mined, Pass, Saco
from stylecap.saco.probes import probe, probed_triplets
from stylecap.saco.retrieval import (
    Floats,
    Rows,
    TripletIndex,
    indexed_triplets,
    load_object_index,
    with_visual_neighbours,
)
from stylecap.store.files import write_json
from stylecap.store.grids import GridBatch, Grids
from stylecap.store.manifest import FACTUAL, Caption, Request
from stylecap.text.words import as_written
from stylecap.train.captioning import CiderValidation, PhotoBatch, PhotoTask, stylized_validation
from stylecap.train.checkpoint import TrainingRun
from stylecap.train.loop import train
from stylecap.train.task import Epoch

log = logging.getLogger(__name__)


# SACO's batches: triplets to learn, with the examples that were mined for some of them.


SHOWN_NEGATIVES = 2


@dataclass(frozen=True)
class Batch(PhotoBatch):
    examples: Examples | None = None  # None if no row is an anchor
    epoch: int = 0

    def __getitem__(self, span: slice) -> Self:
        rows, examples = self.rows[span], self.examples
        return replace(self, rows=rows, examples=examples and _of_anchors(examples, rows))

    def needed(self) -> Rows:
        """Its own rows, and then the mined ones that are not among them."""
        if self.examples is None:
            return self.rows
        mined = np.concatenate([self.examples.positives, self.examples.negatives.ravel()])
        return np.concatenate([self.rows, np.setdiff1d(mined, [NONE, *self.rows])])


def draw_anchors(batch: PhotoBatch, share: float, rng: np.random.Generator) -> Rows:
    return rng.permutation(batch.rows)[: math.ceil(share * len(batch))]


def with_examples(batch: PhotoBatch, anchors: Rows, miner: Miner) -> Batch:
    examples = _of_anchors(miner.pick(anchors, batch.rows), batch.rows)
    return Batch(batch.rows, batch.crop_seed, examples=examples, epoch=miner.epoch)


def described(examples: Examples, miner: Miner, triplets: Sequence[Caption]) -> list[Any]:
    """Each anchor with its positive and its hardest negatives, by caption id."""
    notes = []
    for anchor, positive, negatives in zip(*vars(examples).values(), strict=True):
        rows = np.array([positive, *negatives[negatives != NONE]])
        scores = miner.index.scores(anchor[None], rows, miner.weights)[0].tolist()
        first, *others = (
            {"caption": triplets[row].id, "p": round(p, 3)}
            for row, p in zip(rows, scores, strict=True)
        )
        hardest = sorted(others, key=lambda other: other["p"], reverse=True)
        about = {"epoch": miner.epoch, "anchor": triplets[anchor].id}
        notes.append(about | {"positive": first, "negatives": hardest[:SHOWN_NEGATIVES]})
    return notes


def _of_anchors(examples: Examples, rows: Rows) -> Examples | None:
    kept = np.isin(examples.anchors, rows)
    return Examples(*(part[kept] for part in vars(examples).values())) if kept.any() else None


EMBEDDING_BATCH = 256
WATCHED = 3  # triplets whose examples are noted in every epoch
MINING_SUMMARY = (
    "in the last epoch, positives scored {p_positive:.2f}, hard negatives {p_hard:.2f} "
    "({false_hard:.0%} look false) and easy ones {p_easy:.2f} ({false_easy:.0%})"
)


class SacoTraining(PhotoTask[Batch]):
    network: Saco
    settings: SacoTrainSettings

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
        super().__init__([Request(str(c.image), c.style) for c in triplets], grids, validation)
        self.network, self.triplets, self.index = network, triplets, index
        self.saco, self.settings = saco, settings
        self.objective = Objective(network, saco, settings)
        self.weights = self.objective.weights
        if saco.neighbours == "visual":
            self.index = with_visual_neighbours(index, [r.photo for r in self.requests], grids)
        self.captions = [network.vocabulary.encode(as_written(row)) for row in triplets]
        self.photos, self.styles = (
            np.unique(column, return_inverse=True)[1] for column in zip(*self.requests, strict=True)
        )

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        if not self.objective.needs_examples:
            return Epoch([Batch(b.rows, b.crop_seed, epoch=epoch) for b in self.batches(rng)])
        if epoch > 0 and self.saco.neighbours == "objects":
            self.index = self._rebuilt_index()
        return distributed.on_main_process(lambda: self._mined(epoch, rng))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        rows = batch.needed()
        seen = self._pass(rows, batch.read(self.requests, self.grids))
        seen.epoch = batch.epoch
        own = seen.first(len(batch))
        own.mined = self._placed(batch.examples, rows, seen) if batch.examples else None
        return self.objective(self.network, own)

    def share(self, part: Batch, batch: Batch, loss: str) -> float:
        if loss in self.objective.of_anchors and part.examples and batch.examples:
            return len(part.examples.anchors) / len(batch.examples.anchors)
        return len(part) / len(batch)

    def _mined(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        plain = self.batches(rng)
        anchors = [draw_anchors(batch, self.settings.anchor_share, rng) for batch in plain]
        watched = self._watched()
        searched = np.concatenate([*anchors, watched])
        gpu = self.network.device.index  # None on a CPU
        miner = Miner(self.index, self.photos, self.styles, searched, epoch, self.saco, rng, gpu)
        batches = [with_examples(*pair, miner) for pair in zip(plain, anchors, strict=True)]
        figures = miner.figures()
        notes = described(miner.pick(watched, plain[0].rows), miner, self.triplets)
        return Epoch(batches, figures, notes)

    def _watched(self) -> Rows:
        """Always the same few: stylized and with objects, if there are such."""
        stylized = np.array([style != FACTUAL for _, style in self.requests])
        merit = stylized.astype(int) + self.index.vectors[:, : self.index.classes].any(axis=1)
        return np.random.default_rng(0).permutation(np.flatnonzero(merit == merit.max()))[:WATCHED]

    def _placed(self, examples: Examples, rows: Rows, seen: Pass) -> Mined:
        """The examples as places in `rows`, which `seen` is the pass of."""
        place = np.full(len(self.requests) + 1, NONE)  # the spare last entry keeps NONE as NONE
        place[rows] = np.arange(len(rows))
        parts = examples.anchors, examples.positives, examples.negatives
        return Mined(seen, *(torch.from_numpy(place[part]).to(seen.pairs) for part in parts))

    def _pass(self, rows: Rows, grids: GridBatch) -> Pass:
        requests = [self.requests[row] for row in rows]
        return Pass.of(self.network, requests, [self.captions[row] for row in rows], grids)

    def _rebuilt_index(self) -> TripletIndex:
        """The index of Eq. 12 and 13's vectors as the network now has them."""
        count, size = len(self.requests), self.settings.micro_batch or EMBEDDING_BATCH
        chunks = np.split(np.arange(count), range(size, count, size))
        embedded = distributed.map_sharded(self._embed, chunks, "embedding triplets")
        return self.index.with_embeddings(*np.concatenate(embedded, axis=1))

    def _embed(self, rows: Rows) -> Floats:
        seen = self._pass(rows, self.grids.of([self.requests[row] for row in rows]))
        roi = pooled_visual(seen.encoded)[seen.pairs].float()
        triplet = self.network.triplet_vectors(seen.states, seen.forced.mask)
        return torch.stack([roi, triplet]).cpu().numpy()


@dataclass(frozen=True)
class IndexFiles:
    objects: Path  # read: the first epoch's index
    rows: Path  # read: what its rows stand for
    last: Path  # written: the last epoch's index
    mining: Path  # written: each epoch's figures
    examples: Path  # written: what each epoch mined for a few triplets


def train_saco(
    captions: Sequence[Caption],
    grids: Grids,
    files: IndexFiles,
    saco: SacoSettings,
    settings: SacoTrainSettings,
    run: TrainingRun,
) -> Saco:
    triplets = indexed_triplets(captions, files.rows)
    index = load_object_index(files.objects, files.rows, triplets)
    network = Saco.untrained(saco.network, triplets, grids, run.device).to_train(run.dtype)
    validation = stylized_validation(captions, network.styles, run.settings.val_size)
    task = SacoTraining(network, triplets, grids, index, validation, saco, settings)
    log.info("%s: the weights in force are %s", run.name, _listed(task.weights))
    progress = train(task, settings, run)
    if not distributed.is_main_process():
        return network
    if progress.plans:
        log.info("%s: %s", run.name, MINING_SUMMARY.format(**progress.plans[-1]))
    task.index.save(files.last)
    write_json(files.mining, progress.plans)
    write_json(files.examples, progress.notes)
    return network


def probe_saco(
    network: Saco, captions: Sequence[Caption], grids: Grids, run: TrainingRun
) -> dict[str, float]:
    """The direct measures on validation, x100."""
    triplets = probed_triplets(captions, network.styles, "val", run.settings.val_size)
    with run.autocast():
        found = probe(network, triplets, grids)
    figures = {name: round(100 * float(each.mean()), 2) for name, each in found.items()}
    log.info("%s: probes on validation: %s", run.name, _listed(figures) or "too few photos")
    return figures | {"triplets": len(triplets)}


def _listed(figures: Mapping[str, float]) -> str:
    names = {"svc": "svc (alpha)", "stc": "stc (beta)"}
    return ", ".join(f"{names.get(name, name)} {value:g}" for name, value in figures.items())
