"""What `engine.py` asks of FAISS. Run as a program, it answers over its pipes."""

import pickle
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from stylecap.store.files import atomic

# Approximate search, for more triplets than an exact one can afford.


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


FLAT = b"IxFI"  # how the file of an IndexFlatIP begins
GPU_SCRATCH = 256 << 20  # bytes; FAISS's default is up to 1.5 GiB


@cache
def _resources() -> Any:
    """Every index of the process shares them."""
    resources = faiss.StandardGpuResources()  # type: ignore[attr-defined, unused-ignore]
    resources.setTempMemory(GPU_SCRATCH)
    return resources


class Faiss:
    """Holds an exact inner-product index, and perhaps an inverted file of the same rows."""

    index: Any

    def gpus(self) -> int:
        return faiss.get_num_gpus()

    def hold_flat(self, vectors: Floats, gpu: int | None = None) -> bool:
        """On the GPU of that number, if one is named and this FAISS can. Returns whether it is."""
        self.index = flat_index(vectors)
        if gpu is None or not self.gpus():
            return False
        self.index = faiss.index_cpu_to_gpu(_resources(), gpu, self.index)  # type: ignore[attr-defined, unused-ignore]
        return True

    def hold_lists(self, vectors: Floats, emphasis: Floats, lists: int, sparse: int) -> None:
        self.lists = InvertedFile(vectors, emphasis, lists, sparse)

    def search(self, queries: Floats, count: int, probes: int = 0) -> tuple[Floats, Rows]:
        """With `probes`, through that many lists of the inverted file; otherwise exactly."""
        if probes:
            return self.lists.search(queries, count, probes)
        return self.index.search(queries, count)

    def write(self, vectors: Floats, path: str) -> None:
        with atomic(Path(path)) as scratch:
            scratch.write_bytes(faiss.serialize_index(flat_index(vectors)).data)

    def read(self, path: str) -> Floats:
        """Only a flat index is read, since other kinds can name further files to open."""
        with suppress(OSError), open(path, "rb") as file:  # FAISS says if it is missing
            if file.read(len(FLAT)) != FLAT:
                raise RuntimeError("not a flat inner-product index")
        stored = faiss.read_index(path)
        return stored.reconstruct_n(0, stored.ntotal)


def serve() -> None:
    calls = Faiss()
    with suppress(EOFError, BrokenPipeError):
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            try:
                result = getattr(calls, method)(*arguments)
            except Exception as error:  # raised again in the parent
                result = error
            pickle.dump(result, sys.stdout.buffer, protocol=5)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
