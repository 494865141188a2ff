"""Every call that the library makes to FAISS. Reach it through `vector_index.connect`.

Run as a program, this module answers such calls over its standard input and output.
"""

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

FLAT = b"IxFI"  # how the file of an IndexFlatIP begins
GPU_SCRATCH = 256 << 20  # bytes; FAISS's default is up to 1.5 GiB
KMEANS_ROWS, KMEANS_ITERATIONS = 40, 6  # the rows are for each list
PCA_COMPONENTS = 80

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]


class Faiss:
    """Holds an exact inner-product index, and perhaps an inverted file of the same rows."""

    index: Any

    def gpus(self) -> int:
        return faiss.get_num_gpus()

    def hold_flat(self, vectors: Floats, gpu: int | None = None) -> bool:
        """Indexes the vectors, on that GPU if this FAISS can. Returns whether they are on it."""
        self.index = flat_index(vectors)
        if gpu is None or not self.gpus():
            return False
        self.index = faiss.index_cpu_to_gpu(_resources(), gpu, self.index)  # type: ignore[attr-defined, unused-ignore]
        return True

    def hold_lists(self, vectors: Floats, scales: Floats, lists: int, sparse: int) -> None:
        self.lists = InvertedFile(vectors, scales, lists, sparse)

    def search(self, queries: Floats, count: int, probes: int = 0) -> tuple[Floats, Rows]:
        """Searches through `probes` lists of the inverted file, or exactly if that is 0."""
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


def flat_index(vectors: Floats) -> Any:
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    return index


@cache
def _resources() -> Any:
    """The GPU resources that every index of the process shares."""
    resources = faiss.StandardGpuResources()  # type: ignore[attr-defined, unused-ignore]
    resources.setTempMemory(GPU_SCRATCH)
    return resources


class InvertedFile:
    """An approximate search, which scans each list once for all the queries that probe it."""

    # FAISS's IndexIVFFlat scans query by query: it was 2.9x faster than exact search, and this 16x.

    def __init__(self, vectors: Floats, scales: Floats, lists: int, sparse: int) -> None:
        """Rows share a list if they are near once their columns are multiplied by `scales`.

        The scan sees the first `sparse` columns as they are, and the rest's principal components.
        """
        self.vectors, self.scales, self.sparse = np.ascontiguousarray(vectors), scales, sparse
        sample = np.s_[:: max(1, len(vectors) // (KMEANS_ROWS * lists))]
        dense = (vectors[sample] * scales)[:, sparse:]
        self.axes = np.linalg.eigh(dense.T @ dense)[1][:, -PCA_COMPONENTS:].copy()
        projected = self._project(vectors * scales)
        kmeans = faiss.Kmeans(
            projected.shape[1], lists, niter=KMEANS_ITERATIONS, min_points_per_centroid=1
        )
        kmeans.train(projected[sample].copy())
        self.centroids = flat_index(np.asarray(kmeans.centroids))
        self.rows = _groups(kmeans.assign(projected)[1], lists)
        self.blocks = [projected[rows].T for rows in self.rows]

    def search(self, queries: Floats, count: int, probes: int) -> tuple[Floats, Rows]:
        """Returns exact scores of the rows that it finds. Where it finds too few, a row is -1."""
        projected = self._project(queries / self.scales)
        heap = faiss.ResultHeap(len(queries), count, keep_max=True)
        probing = _groups(self.centroids.search(projected, probes)[1].ravel(), len(self.rows))
        for places, rows, block in zip(probing, self.rows, self.blocks, strict=True):
            if len(places) and len(rows):
                heap.add_result_subset(places // probes, projected[places // probes] @ block, rows)
        heap.finalize()
        scores, queries = np.empty_like(heap.D), np.ascontiguousarray(queries)
        arrays: list[Any] = [scores, queries, self.vectors, heap.I]
        score_rows = faiss.fvec_inner_products_by_idx  # type: ignore[attr-defined]
        score_rows(*map(faiss.swig_ptr, arrays), queries.shape[1], *scores.shape)
        order = np.where(heap.I < 0, np.inf, -scores).argsort(axis=1, kind="stable")
        return np.take_along_axis(scores, order, 1), np.take_along_axis(heap.I, order, 1)

    def _project(self, vectors: Floats) -> Floats:
        return np.hstack([vectors[:, : self.sparse], vectors[:, self.sparse :] @ self.axes])


def _groups(labels: Rows, count: int) -> list[Rows]:
    """The places of each label."""
    ends = np.bincount(labels, minlength=count).cumsum()
    return np.split(labels.argsort(kind="stable"), ends[:-1])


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
