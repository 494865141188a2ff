"""Retrieval (Eq. 11-14): the score P of how alike two triplets are, and the search for the best.

P is computed as one inner product, so that FAISS can search by it. A triplet is stored as
[o; t; r; h]: its photo's object classes as zeros and ones, a random unit vector, and the unit
vectors of Eq. 12 and 13. A query is the anchor's row with each part weighted as in Eq. 14.
Thousands of triplets tie on objects, and FAISS would give every query the same few of them, so a
query holds a tiny random vector of its own in the place of t.

Beyond the paper: a photo with no objects has P_obj = 0, the search is approximate for large data,
and `neighbours: visual` replaces P by the cosine of the backbone's features.
"""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylecap.batching import in_batches
from stylecap.config import MiningSettings
from stylecap.errors import InputError
from stylecap.store.cache import fixed_subset
from stylecap.store.grids import Grids, photo_vectors
from stylecap.store.vector_index import connect

log = logging.getLogger(__name__)

TOP = 10  # a positive is one of this many best triplets
TIE_WIDTH, TIE_WEIGHT = 16, 1e-4  # the width of t, and the length of a query's random vector
MAX_RESULTS = 2048  # FAISS's limit on a GPU
EXACT_UP_TO = 2e9  # anchors times triplets, which is about half a minute on two cores
RECALL, RECALL_SAMPLE = 0.965, 512  # what an approximate search must reach, on so many anchors
PCA_COMPONENTS, PCA_SAMPLE = 64, 500  # for `neighbours: visual`, fitted on so many photos

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]


class SimilarityWeights(NamedTuple):
    """The weights of P_obj, P_roi and P_tri in P."""

    objects: float
    roi: float
    triplet: float


def overlap_query(objects: Floats, weight: float) -> Floats:
    """Eq. 11: its product with another photo's o is `weight` times P_obj = N_overlap / N_I."""
    return objects * (weight / objects.sum(axis=1, keepdims=True).clip(min=1))


def unit(vectors: Floats) -> Floats:
    """Eq. 12 and 13: the product of two unit vectors is the cosine, P_roi of r or P_tri of h."""
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def trade_off(theta: float, phi: float, epoch: int) -> SimilarityWeights:
    """Eq. 14: P = theta^epoch P_obj + (1 - theta^epoch) (phi P_roi + (1 - phi) P_tri).

    Epochs count from 0, so the first goes by objects alone.
    """
    objects = theta**epoch
    return SimilarityWeights(objects, (1 - objects) * phi, (1 - objects) * (1 - phi))


def weights_in(epoch: int, settings: MiningSettings) -> SimilarityWeights:
    if settings.neighbours == "visual":
        return SimilarityWeights(objects=0.0, roi=1.0, triplet=0.0)
    return trade_off(settings.theta, settings.phi, epoch)


def random_units(count: int, rng: np.random.Generator) -> Floats:
    return unit(rng.standard_normal((count, TIE_WIDTH), dtype=np.float32))


class TripletIndex:
    """A row [o; t; r; h] for each training triplet. Before training it has no r and h."""

    def __init__(self, vectors: Floats, classes: int) -> None:
        self.vectors = vectors  # [triplets, classes + TIE_WIDTH + 2 * width]
        self.classes = classes
        self.objects = vectors[:, :classes]  # [triplets, classes]
        self.ties = slice(classes, classes + TIE_WIDTH)  # the columns of t

    @classmethod
    def of_objects(
        cls, objects: Sequence[frozenset[str]], names: Sequence[str], rng: np.random.Generator
    ) -> "TripletIndex":
        columns = {name: column for column, name in enumerate(names)}
        present = np.zeros((len(objects), len(names)), np.float32)
        for row, found in enumerate(objects):
            present[row, [columns[name] for name in found]] = 1
        return cls(np.hstack([present, random_units(len(objects), rng)]), len(names))

    def with_embeddings(self, roi: Floats, triplet: Floats) -> "TripletIndex":
        """The same objects, with the pooled visual features r and the triplet vectors h."""
        parts = [self.vectors[:, : self.ties.stop], unit(roi), unit(triplet)]
        return TripletIndex(np.hstack(parts), self.classes)

    def __len__(self) -> int:
        return len(self.vectors)

    def queries(self, anchors: Rows, weights: SimilarityWeights) -> Floats:
        """Vectors whose inner product with a stored one is Eq. 14's P."""
        objects, ties, embeddings = np.hsplit(self.vectors[anchors], [self.classes, self.ties.stop])
        r, h = np.hsplit(embeddings, 2)
        overlap = overlap_query(objects, weights.objects)
        return np.hstack([overlap, np.zeros_like(ties), weights.roi * r, weights.triplet * h])

    def scores(self, anchors: Rows, candidates: Rows, weights: SimilarityWeights) -> Floats:
        """P of each candidate for each anchor: [anchors, candidates]."""
        return self.queries(anchors, weights) @ self.vectors[candidates].T

    def column_scales(self, weights: SimilarityWeights) -> Floats:
        """Scales the columns so that rows which are near get similar scores from every query."""
        width = (self.vectors.shape[1] - self.ties.stop) // 2
        scales = np.array([weights.objects, 0, weights.roi, weights.triplet], np.float32)
        return np.repeat(np.sqrt(scales + 1e-6), [self.classes, TIE_WIDTH, width, width])

    def save(self, path: Path) -> None:
        connect().write(self.vectors, str(path))

    @classmethod
    def load(cls, path: Path, classes: int) -> "TripletIndex":
        try:
            return cls(connect().read(str(path)), classes)
        except RuntimeError as error:
            raise InputError(path, "missing, or not a whole FAISS index") from error


class Searcher:
    """Finds the best triplets for anchors: exactly, or for large data by an inverted file."""

    def __init__(
        self,
        index: TripletIndex,
        weights: SimilarityWeights,
        anchors: Rows,
        among: Rows | None = None,
        gpu: int | None = None,
    ) -> None:
        """Prepares to search for `anchors`, `among` some rows or among all.

        `gpu` is the number of the GPU that training uses, if any.
        """
        self._index, self._weights, self._faiss = index, weights, connect()
        self.probes = 0  # lists of the inverted file that a query scans; 0 means an exact search
        self._rows = np.arange(len(index)) if among is None else among
        stored = index.vectors if among is None else index.vectors[among]
        on_gpu = self._faiss.hold_flat(stored, gpu)
        if len(anchors) * len(stored) > EXACT_UP_TO and not on_gpu:
            self._build_inverted_file(stored, anchors)

    def __call__(self, anchors: Rows, count: int, rng: np.random.Generator) -> tuple[Floats, Rows]:
        """The best scores and their rows, [anchors, at most `count`], ties in random order.

        If an approximate search finds too few, the rest are the anchor itself, at minus infinity.
        """
        queries, ties = self._index.queries(anchors, self._weights), self._index.ties
        queries[:, ties] = noise = TIE_WEIGHT * random_units(len(anchors), rng)
        count = min(count, len(self._rows), MAX_RESULTS)
        scores, found = self._faiss.search(queries, count, self.probes)
        rows = np.where(found < 0, anchors[:, None], self._rows[found])
        scores -= np.einsum("ad,akd->ak", noise, self._index.vectors[:, ties][rows])
        return np.where(found < 0, -np.inf, scores), rows

    def _build_inverted_file(self, stored: Floats, anchors: Rows) -> None:
        """Builds an inverted file, and finds how many of its lists a query must scan.

        That depends on the data and the weights, so it is measured against exact answers.
        """
        sample = np.random.default_rng(0).permutation(anchors)[:RECALL_SAMPLE]
        queries = self._index.queries(sample, self._weights)
        tenth_best = self._faiss.search(queries, TOP)[0][:, -1:] - 1e-6  # a tie is as good
        lists = round(2.5 * math.sqrt(len(stored)))
        scales = self._index.column_scales(self._weights)
        self._faiss.hold_lists(stored, scales, lists, self._index.ties.stop)
        recall, self.probes = 0.0, 3
        while recall < RECALL and self.probes < lists:
            self.probes = min(lists, math.ceil(1.3 * self.probes))
            scores, _ = self._faiss.search(queries, 4 * TOP, self.probes)
            recall = (scores[:, :TOP] >= tenth_best).mean()
        log.info("mining: %d of %d lists give a recall of %.3f", self.probes, lists, recall)


def with_visual_neighbours(
    index: TripletIndex, photos: Sequence[str], grids: Grids
) -> TripletIndex:
    """Puts the principal components of the backbone's features in the place of r, for all epochs.

    Objects say little of a photo that shows only a `person`. `photos` names each row's photo.
    """

    def vectors(some: Sequence[str]) -> Floats:
        return photo_vectors(grids.read(some), grids.settings)

    names, rows = np.unique(photos, return_inverse=True)
    sample = vectors(fixed_subset(names.tolist(), PCA_SAMPLE))
    centre = sample.mean(axis=0)
    axes = np.linalg.svd(sample - centre, full_matrices=False).Vh[:PCA_COMPONENTS]
    batches = in_batches(names.tolist(), PCA_SAMPLE)
    found = np.vstack([(vectors(batch) - centre) @ axes.T for batch in batches])[rows]
    return index.with_embeddings(found, np.zeros_like(found))
