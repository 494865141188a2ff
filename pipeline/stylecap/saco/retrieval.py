"""Eq. 11-14 of SACO as a single inner product, searched by FAISS.

A triplet is stored as [o; t; r; h]: its photo's object classes as zeros and ones, a random unit
vector, and the unit vectors of Eq. 12 and 13. Weighting the query's parts gives Eq. 14 exactly.
Thousands of triplets tie on objects, and FAISS would give every query the same few of them, so the
query holds a tiny random vector of its own in the place of `t`.
"""

import logging
import math
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylecap.config import IndexSettings
from stylecap.data.curation import left_out, teacher_captions
from stylecap.errors import InputError, StylecapError
from stylecap.store.cache import fixed_subset
from stylecap.store.files import check_stamp, read_json, stamp, write_json
from stylecap.store.grids import Grids, photo_vectors
from stylecap.store.manifest import Caption
from stylecap.store.objects import Objects
from stylecap.store.vector_index import connect

log = logging.getLogger(__name__)

TIE_WIDTH = 16

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]


class SimilarityWeights(NamedTuple):
    objects: float
    roi: float
    triplet: float


def trade_off(theta: float, phi: float, epoch: int) -> SimilarityWeights:
    """Eq. 14. Epochs count from 0, so the first goes by objects alone."""
    objects = theta**epoch
    return SimilarityWeights(objects, (1 - objects) * phi, (1 - objects) * (1 - phi))


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


def random_units(count: int, rng: np.random.Generator) -> Floats:
    return unit(rng.standard_normal((count, TIE_WIDTH), dtype=np.float32))


class TripletIndex:
    def __init__(self, vectors: Floats, classes: int) -> None:
        self.vectors = vectors  # [triplets, classes + TIE_WIDTH + 2 * width]
        self.classes = classes
        self.ties = slice(classes, classes + TIE_WIDTH)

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
        """The same objects, with a network's pooled visual features and triplet vectors."""
        parts = [self.vectors[:, : self.ties.stop], unit(roi), unit(triplet)]
        return TripletIndex(np.hstack(parts), self.classes)

    def __len__(self) -> int:
        return len(self.vectors)

    def queries(self, anchors: Rows, weights: SimilarityWeights) -> Floats:
        """Vectors whose inner product with a stored one is Eq. 14's P."""
        queries = self.vectors[anchors]
        objects = queries[:, : self.classes]
        objects *= weights.objects / objects.sum(axis=1, keepdims=True).clip(min=1)  # Eq. 11
        queries[:, self.ties] = 0
        roi, triplet = np.hsplit(queries[:, self.ties.stop :], 2)
        roi *= weights.roi  # Eq. 12
        triplet *= weights.triplet  # Eq. 13
        return queries

    def scores(self, anchors: Rows, candidates: Rows, weights: SimilarityWeights) -> Floats:
        """P of each candidate for each anchor: [anchors, candidates]."""
        return self.queries(anchors, weights) @ self.vectors[candidates].T

    def emphasis(self, weights: SimilarityWeights) -> Floats:
        """A scale for each column, under which nearby rows get like scores from every query."""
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


# The best triplets for each anchor: exactly, or for large data through an inverted file.
#
# How many of its lists a query must look through depends on the data and on the epoch's weights, so
# that number is found each time, against exact answers for a sample of anchors.


TOP = 10  # a positive is one of this many best
TIE_WEIGHT = 1e-4
MOST_RESULTS = 2048  # FAISS's limit on a GPU
EXACT_UP_TO = 2e9  # anchors times triplets: about half a minute on two cores
SAMPLE, RECALL = 512, 0.965


class Searcher:
    def __init__(
        self,
        index: TripletIndex,
        weights: SimilarityWeights,
        anchors: Rows,
        among: Rows | None = None,
        gpu: int | None = None,
    ) -> None:
        """For `anchors`, or some of them, to be searched `among` some rows or all.

        `gpu` is the number of the one that training uses, if any.
        """
        self._index, self._weights, self._faiss, self.probes = index, weights, connect(), 0
        self._rows = np.arange(len(index)) if among is None else among
        stored = index.vectors if among is None else index.vectors[among]
        on_gpu = self._faiss.hold_flat(stored, gpu)
        if len(anchors) * len(stored) > EXACT_UP_TO and not on_gpu:
            self._approximate(stored, anchors)

    def __call__(self, anchors: Rows, count: int, rng: np.random.Generator) -> tuple[Floats, Rows]:
        """The best scores and their rows, [anchors, at most `count`], ties in random order.

        Where an approximate search comes short, the rest are the anchor itself, at minus infinity.
        """
        queries, ties = self._index.queries(anchors, self._weights), self._index.ties
        queries[:, ties] = nudges = TIE_WEIGHT * random_units(len(anchors), rng)
        count = min(count, len(self._rows), MOST_RESULTS)
        scores, found = self._faiss.search(queries, count, self.probes)
        rows = np.where(found < 0, anchors[:, None], self._rows[found])
        scores -= np.einsum("ad,akd->ak", nudges, self._index.vectors[:, ties][rows])
        return np.where(found < 0, -np.inf, scores), rows

    def _approximate(self, stored: Floats, anchors: Rows) -> None:
        sample = np.random.default_rng(0).permutation(anchors)[:SAMPLE]
        queries = self._index.queries(sample, self._weights)
        bar = self._faiss.search(queries, TOP)[0][:, -1:] - 1e-6  # a tie is as good
        lists = round(2.5 * math.sqrt(len(stored)))
        emphasis = self._index.emphasis(self._weights)
        self._faiss.hold_lists(stored, emphasis, lists, self._index.ties.stop)
        recall, self.probes = 0.0, 3
        while recall < RECALL and self.probes < lists:
            self.probes = min(lists, math.ceil(1.3 * self.probes))
            recall = (self._faiss.search(queries, 4 * TOP, self.probes)[0][:, :TOP] >= bar).mean()
        log.info("mining: %d of %d lists give a recall of %.3f", self.probes, lists, recall)


# The `index` stage: the first epoch's index, and the list of what its rows stand for.


FORMAT, VERSION = "index", 1


def training_triplets(captions: Sequence[Caption], without: Collection[str] = ()) -> list[Caption]:
    """The training captions that have a photo, those of one photo side by side."""
    paired = [c for c in captions if c.split == "train" and c.image and c.id not in without]
    if len({caption.image for caption in paired}) < 2:
        raise StylecapError(
            "SACO needs at least two training photos with captions. Add some, or switch it off "
            "with `methods.saco: []`."
        )
    return sorted(paired, key=lambda caption: (caption.image, caption.style, caption.text))


def build_object_index(
    captions: Sequence[Caption], objects: Objects, settings: IndexSettings, out: Path, rows: Path
) -> None:
    paired = training_triplets(captions)
    reasons = left_out(paired, settings.min_rating, settings.factual_per_photo)
    added = teacher_captions(paired) if settings.teacher else []
    lost = {c.style for c in paired} - {c.style for c in paired + added if c.id not in reasons}
    if lost:
        raise StylecapError(f"no `{min(lost)}` caption is rated so high: lower `index.min_rating`")
    triplets = training_triplets(paired + added, reasons)
    found = objects.classes([str(caption.image) for caption in triplets])
    names = sorted(set().union(*found))
    TripletIndex.of_objects(found, names, np.random.default_rng(settings.seed)).save(out)
    ids = [caption.id for caption in triplets]
    about = {"classes": names, "captions": ids, "left_out": reasons, "added": [*map(vars, added)]}
    write_json(rows, stamp(FORMAT, VERSION) | about)


def read_left_out(rows: Path) -> dict[str, str]:
    """Why each training caption that the index lacks was left out, by its id."""
    about = read_json(rows)
    check_stamp(rows, about, FORMAT, VERSION)
    return about.get("left_out", {})


def read_added(rows: Path) -> list[Caption]:
    """The teacher's captions, which the index has and the manifest lacks."""
    about = read_json(rows)
    check_stamp(rows, about, FORMAT, VERSION)
    return [Caption(**row) for row in about.get("added", [])]


def indexed_triplets(captions: Sequence[Caption], rows: Path) -> list[Caption]:
    """What SACO's first phase learns from, in the order of the index."""
    return training_triplets([*captions, *read_added(rows)], read_left_out(rows))


def load_object_index(path: Path, rows: Path, triplets: Sequence[Caption]) -> TripletIndex:
    about = read_json(rows)
    check_stamp(rows, about, FORMAT, VERSION)
    if about["captions"] != [caption.id for caption in triplets]:
        raise InputError(rows, "the index was built from other captions: build it again")
    return TripletIndex.load(path, len(about["classes"]))


# Neighbours by the backbone's features, which is ours and not the paper's.
#
# Tags say little of a photo that shows only a `person`. These vectors take the place of Eq. 12's, are
# all that counts in Eq. 14, and stay the same in every epoch.


COMPONENTS, FITTED_ON = 64, 500  # principal components, of so many photos


def with_visual_neighbours(
    index: TripletIndex, photos: Sequence[str], grids: Grids
) -> TripletIndex:
    """`photos` names the photo of each of the index's rows."""

    def vectors(some: Sequence[str]) -> Floats:
        return photo_vectors(grids.read(some), grids.settings)

    names, rows = np.unique(photos, return_inverse=True)
    sample = vectors(fixed_subset(names.tolist(), FITTED_ON))
    centre = sample.mean(axis=0)
    axes = np.linalg.svd(sample - centre, full_matrices=False).Vh[:COMPONENTS]
    ends = pairwise([*range(0, len(names), FITTED_ON), len(names)])
    found = np.vstack([(vectors(names[a:b].tolist()) - centre) @ axes.T for a, b in ends])[rows]
    return index.with_embeddings(found, np.zeros_like(found))
