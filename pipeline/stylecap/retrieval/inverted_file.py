"""Approximate search, for more triplets than an exact one can afford."""

from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]

TRAINING_ROWS = 40  # for each list
ITERATIONS = 6
COMPONENTS = 80


class InvertedFile:
    """FAISS's k-means and heaps, with each list scanned once for all the queries that probe it.

    FAISS's own IndexIVFFlat scans query by query, which is bound by memory and barely beats its
    flat search; its PQ codes are too coarse for scores that differ only in their small terms.
    """

    def __init__(self, vectors: Floats, emphasis: Floats, lists: int, sparse: int) -> None:
        """Rows share a list if they are near once `emphasis` has scaled them.

        The scan sees the first `sparse` columns as they are, and the rest's principal components.
        """
        self.vectors, self.emphasis, self.sparse = np.ascontiguousarray(vectors), emphasis, sparse
        some = np.s_[:: max(1, len(vectors) // (TRAINING_ROWS * lists))]
        dense = (vectors[some] * emphasis)[:, sparse:]
        self.axes = np.linalg.eigh(dense.T @ dense)[1][:, -COMPONENTS:].copy()
        narrow = self._narrow(vectors * emphasis)
        means = faiss.Kmeans(narrow.shape[1], lists, niter=ITERATIONS, min_points_per_centroid=1)
        means.train(narrow[some].copy())
        self.centroids, nearest = flat_index(np.asarray(means.centroids)), means.assign(narrow)[1]
        self.rows = _groups(nearest, lists)
        self.blocks = [narrow[rows].T for rows in self.rows]

    def search(self, queries: Floats, count: int, probes: int) -> tuple[Floats, Rows]:
        """What is found gets its exact score. Where the lists hold too few, a row is -1."""
        narrow = self._narrow(queries / self.emphasis)
        heap = faiss.ResultHeap(len(queries), count, keep_max=True)
        asking = _groups(self.centroids.search(narrow, probes)[1].ravel(), len(self.rows))
        for places, rows, block in zip(asking, self.rows, self.blocks, strict=True):
            if len(places) and len(rows):
                heap.add_result_subset(places // probes, narrow[places // probes] @ block, rows)
        heap.finalize()
        scores, queries = np.empty_like(heap.D), np.ascontiguousarray(queries)
        arrays: list[Any] = [scores, queries, self.vectors, heap.I]
        score_rows = faiss.fvec_inner_products_by_idx  # type: ignore[attr-defined]
        score_rows(*map(faiss.swig_ptr, arrays), queries.shape[1], *scores.shape)
        order = np.where(heap.I < 0, np.inf, -scores).argsort(axis=1, kind="stable")
        return np.take_along_axis(scores, order, 1), np.take_along_axis(heap.I, order, 1)

    def _narrow(self, vectors: Floats) -> Floats:
        return np.hstack([vectors[:, : self.sparse], vectors[:, self.sparse :] @ self.axes])


def _groups(labels: Rows, count: int) -> list[Rows]:
    """The places of each label."""
    ends = np.bincount(labels, minlength=count).cumsum()
    return np.split(labels.argsort(kind="stable"), ends[:-1])


def flat_index(vectors: Floats) -> Any:
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    return index
