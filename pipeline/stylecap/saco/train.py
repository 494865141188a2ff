"""SACO's first phase (section 3.6): each epoch mines examples, and each step lowers Eq. 15.

The second phase, Eq. 16, is train/finetune.py, which the baselines share.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from stylecap import distributed
from stylecap.config import SacoSettings, SacoTrainSettings
from stylecap.saco import mining_log
from stylecap.saco.batches import Batch, mine_epoch
from stylecap.saco.encoder import pooled_visual
from stylecap.saco.index import indexed_triplets, load_object_index
from stylecap.saco.losses import Objective
from stylecap.saco.mining import NONE, Examples
from stylecap.saco.model import Saco
from stylecap.saco.outputs import Mined, Pass
from stylecap.saco.retrieval import Floats, Rows, TripletIndex, with_visual_neighbours
from stylecap.store.files import write_json
from stylecap.store.grids import GridBatch, Grids
from stylecap.store.manifest import Caption, Request
from stylecap.text.words import as_written
from stylecap.train.captioning import PhotoTask
from stylecap.train.loop import train
from stylecap.train.run import TrainingRun
from stylecap.train.task import Epoch
from stylecap.train.validation import CiderValidation, stylized_validation

log = logging.getLogger(__name__)

EMBEDDING_BATCH = 256
LOGGED_AS = {"svc": "svc (alpha)", "stc": "stc (beta)"}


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
        self.captions = [network.vocabulary.encode(as_written(row)) for row in triplets]
        if saco.neighbours == "visual":
            self.index = with_visual_neighbours(index, [r.photo for r in self.requests], grids)

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        """Indexes the triplets by the network's present vectors, and mines the epoch's examples."""
        plain = self.batches(rng)
        if not self.objective.needs_examples:
            return Epoch([Batch(batch.rows, batch.crop_seed, epoch=epoch) for batch in plain])
        if epoch > 0 and self.saco.neighbours == "objects":
            self.index = self._reindexed()
        share, gpu = self.settings.anchor_share, self.network.device.index  # None on a CPU
        return distributed.on_main_process(
            lambda: mine_epoch(plain, share, self.triplets, self.index, epoch, self.saco, rng, gpu)
        )

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """One pass over the batch and its mined examples gives every loss."""
        rows = batch.needed()
        everything = self._pass(rows, batch.read(self.requests, self.grids))
        everything.epoch = batch.epoch
        outputs = everything.first(len(batch))
        if batch.examples:
            outputs.mined = self._locate(batch.examples, rows, everything)
        return self.objective(self.network, outputs)

    def share(self, micro_batch: Batch, batch: Batch, loss: str) -> float:
        if loss in self.objective.over_anchors and micro_batch.examples and batch.examples:
            return len(micro_batch.examples.anchors) / len(batch.examples.anchors)
        return len(micro_batch) / len(batch)

    def _pass(self, rows: Rows, grids: GridBatch) -> Pass:
        requests = [self.requests[row] for row in rows]
        return Pass.of(self.network, requests, [self.captions[row] for row in rows], grids)

    def _locate(self, examples: Examples, rows: Rows, outputs: Pass) -> Mined:
        """Turns rows of the index into rows of `outputs`, which is the pass over `rows`."""
        place = np.full(len(self.requests) + 1, NONE)  # the spare last entry keeps NONE as NONE
        place[rows] = np.arange(len(rows))
        return Mined(outputs, *(torch.from_numpy(place[e]).to(outputs.pairs) for e in examples))

    def _reindexed(self) -> TripletIndex:
        count, size = len(self.requests), self.settings.micro_batch or EMBEDDING_BATCH
        chunks = np.split(np.arange(count), range(size, count, size))
        embedded = distributed.map_sharded(self._embed, chunks, "embedding triplets")
        return self.index.with_embeddings(*np.concatenate(embedded, axis=1))

    def _embed(self, rows: Rows) -> Floats:
        """The vectors r and h that Eq. 12 and 13 compare: [2, rows, width]."""
        outputs = self._pass(rows, self.grids.of([self.requests[row] for row in rows]))
        r = pooled_visual(outputs.encoded)[outputs.pairs].float()
        h = self.network.triplet_vectors(outputs.states, outputs.forced.mask)
        return torch.stack([r, h]).cpu().numpy()


@dataclass(frozen=True)
class IndexFiles:
    objects: Path  # read: the first epoch's index
    rows: Path  # read: the captions that its rows stand for
    last: Path  # written: the last epoch's index
    mining: Path  # written: each epoch's statistics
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
    weights = (f"{LOGGED_AS.get(name, name)} {weight:g}" for name, weight in task.weights.items())
    log.info("%s: the weights in force are %s", run.name, ", ".join(weights))
    progress = train(task, settings, run)
    if distributed.is_main_process():
        if progress.plan_metrics:
            log.info("%s: %s", run.name, mining_log.SUMMARY.format(**progress.plan_metrics[-1]))
        task.index.save(files.last)
        write_json(files.mining, progress.plan_metrics)
        write_json(files.examples, progress.plan_samples)
    return network
