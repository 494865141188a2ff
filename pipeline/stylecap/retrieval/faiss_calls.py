"""Every call to FAISS. Run as a program, it answers calls from `engine.py` over its pipes."""

import pickle
import sys
from contextlib import suppress
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]

TRAINING_ROWS = 40  # for each list
ITERATIONS = 6


class Faiss:
    """Holds one inner-product index."""

    index: Any

    def gpus(self) -> int:
        return faiss.get_num_gpus()

    def hold_flat(self, vectors: Floats) -> None:
        self.index = _flat(vectors)
        if self.gpus():
            self.index = faiss.index_cpu_to_all_gpus(self.index)

    def hold_lists(self, vectors: Floats, emphasis: Floats, lists: int) -> None:
        """An inverted file. Rows share a list if they are near once `emphasis` has scaled them."""
        means = faiss.Kmeans(vectors.shape[1], lists, niter=ITERATIONS, min_points_per_centroid=1)
        means.train(vectors[:: max(1, len(vectors) // (TRAINING_ROWS * lists))] * emphasis)
        _, nearest = means.assign(vectors * emphasis)
        centroids = _flat(np.asarray(means.centroids) / emphasis)
        self.index = faiss.IndexIVFFlat(centroids, centroids.d, lists, faiss.METRIC_INNER_PRODUCT)
        self.index.add_core(len(vectors), faiss.swig_ptr(vectors), None, faiss.swig_ptr(nearest))

    def search(self, queries: Floats, count: int, probes: int = 0) -> tuple[Floats, Rows]:
        """`probes` is the number of an inverted file's lists to look through."""
        if probes:
            self.index.nprobe = probes
        return self.index.search(queries, count)

    def write(self, vectors: Floats, path: str) -> None:
        faiss.serialize_index(_flat(vectors)).tofile(path)

    def read(self, path: str) -> Floats:
        stored = faiss.read_index(path)
        return stored.reconstruct_n(0, stored.ntotal)


def _flat(vectors: Floats) -> Any:
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    return index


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
