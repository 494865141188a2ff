"""SACO's batches: triplets to learn from, with the examples that were mined for some of them.

The paper contrasts every triplet. With `anchor_share`, only a share of each batch are anchors,
which saves encoding a positive and negatives for the rest.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from stylecap.config import MiningSettings
from stylecap.saco.mining import NONE, Examples, Miner
from stylecap.saco.mining_log import mining_samples, mining_statistics, watched_rows
from stylecap.saco.retrieval import Rows, TripletIndex
from stylecap.store.manifest import Caption
from stylecap.train.batches import PhotoBatch
from stylecap.train.task import Epoch


@dataclass(frozen=True)
class Batch(PhotoBatch):
    examples: Examples | None = None  # None if no row is an anchor
    epoch: int = 0

    def __getitem__(self, span: slice) -> Self:
        rows, examples = self.rows[span], self.examples
        return replace(self, rows=rows, examples=examples and _with_anchors_in(examples, rows))

    def needed(self) -> Rows:
        """The batch's own rows, and then the mined ones that are not among them."""
        if self.examples is None:
            return self.rows
        mined = np.concatenate([self.examples.positives, self.examples.negatives.ravel()])
        return np.concatenate([self.rows, np.setdiff1d(mined, [NONE, *self.rows])])


def mine_epoch(
    plain: Sequence[PhotoBatch],
    anchor_share: float,
    triplets: Sequence[Caption],
    index: TripletIndex,
    epoch: int,
    settings: MiningSettings,
    rng: np.random.Generator,
    gpu: int | None,
) -> Epoch[Batch]:
    """Draws anchors from each of the `plain` batches, and adds their mined examples."""
    anchors = [rng.permutation(b.rows)[: math.ceil(anchor_share * len(b))] for b in plain]
    watched = watched_rows(index, triplets)
    searched = np.concatenate([*anchors, watched])
    miner = Miner(index, *photo_and_style_numbers(triplets), searched, epoch, settings, rng, gpu)
    batches = [with_examples(*pair, miner) for pair in zip(plain, anchors, strict=True)]
    picked = [batch.examples for batch in batches if batch.examples]
    statistics = mining_statistics(miner, picked, sum(map(len, anchors)))
    samples = mining_samples(miner, miner.pick(watched, plain[0].rows), triplets)
    return Epoch(batches, statistics, samples)


def photo_and_style_numbers(triplets: Sequence[Caption]) -> tuple[Rows, Rows]:
    photos = np.unique([str(triplet.image) for triplet in triplets], return_inverse=True)[1]
    return photos, np.unique([triplet.style for triplet in triplets], return_inverse=True)[1]


def with_examples(batch: PhotoBatch, anchors: Rows, miner: Miner) -> Batch:
    examples = _with_anchors_in(miner.pick(anchors, batch.rows), batch.rows)
    return Batch(batch.rows, batch.crop_seed, examples=examples, epoch=miner.epoch)


def _with_anchors_in(examples: Examples, rows: Rows) -> Examples | None:
    kept = np.isin(examples.anchors, rows)
    return Examples(*(part[kept] for part in examples)) if kept.any() else None
