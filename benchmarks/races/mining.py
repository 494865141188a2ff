"""Every triplet's nearest at PERSONALITY-CAPTIONS' size, at the weights of epochs 1 and 9.

The workspace's last index is grown to that size. A new row has the objects of a real one, and its
vectors lie 30 to 50% of the way to those of another, drawn at random: no two rows are alike.
"""

from typing import Any

import numpy as np

from benchmarks.races.race import Race, Run, Sampled, cpu_params
from stylecap import paths
from stylecap.saco.mining import CHUNK, DEPTH
from stylecap.saco.retrieval import (
    TOP,
    Searcher,
    SimilarityWeights,
    TripletIndex,
    random_units,
    trade_off,
)
from stylecap.store.files import read_json

TRIPLETS, EPOCHS, LEAST_RECALL = 186_858, (1, 9), 0.95
SAMPLE = np.random.default_rng(1).permutation(TRIPLETS)[:4096]  # FAISS's own block of queries


def grown() -> TripletIndex:
    classes = len(read_json(paths.INDEX_ROWS)["classes"])
    real, rng = TripletIndex.load(paths.LAST_INDEX, classes), np.random.default_rng(0)
    one, other = rng.integers(len(real), size=(2, TRIPLETS))
    learnt, way = real.vectors[:, real.ties.stop :], rng.uniform(0.3, 0.5, (TRIPLETS, 1))
    blended = learnt[one] + way.astype(np.float32) * (learnt[other] - learnt[one])
    objects = np.hstack([real.vectors[one, :classes], random_units(TRIPLETS, rng)])
    return TripletIndex(objects, classes).with_embeddings(*np.hsplit(blended, 2))


def weights() -> list[SimilarityWeights]:
    saco = cpu_params().saco
    return [trade_off(saco.theta, saco.phi, epoch) for epoch in EPOCHS]


def flat_search() -> Run:
    import faiss

    index, epochs = grown(), weights()
    flat = faiss.IndexFlatIP(index.vectors.shape[1])  # untimed, or it would count many times over
    flat.add(index.vectors)

    def run() -> Sampled:
        found = [flat.search(index.queries(SAMPLE, each), DEPTH + 1)[1] for each in epochs]
        return Sampled(np.stack(found), len(SAMPLE) / TRIPLETS)

    return run


def our_search() -> Run:
    index, epochs, rng = grown(), weights(), np.random.default_rng(0)
    anchors = np.arange(TRIPLETS)

    def best(each: SimilarityWeights) -> Any:
        search, chunks = Searcher(index, each, anchors), range(CHUNK, TRIPLETS, CHUNK)
        found = [
            search(chunk, DEPTH + 1, rng)[1][:, : TOP + 1].copy()
            for chunk in np.split(anchors, chunks)
        ]
        return np.concatenate(found)[SAMPLE]

    return lambda: np.stack(list(map(best, epochs)))


def enough_recall(expected: Any, found: Any) -> dict[str, float]:
    """Of the ten best, the anchor itself aside."""

    def others(rows: Any) -> list[set[int]]:
        return [set(own[own != anchor][:TOP]) for anchor, own in zip(SAMPLE, rows, strict=True)]

    recalls = {}
    for epoch, theirs, ours in zip(EPOCHS, expected, found, strict=True):
        hits = sum(len(a & b) for a, b in zip(others(theirs), others(ours), strict=True))
        recalls[f"recall@10, epoch {epoch}"] = round(hits / TOP / len(SAMPLE), 3)
    if min(recalls.values()) < LEAST_RECALL:
        raise SystemExit(f"the search misses too much: {recalls}")
    return recalls


MINING = Race(
    f"exact flat search, timed on {len(SAMPLE):,} queries",
    f"{TRIPLETS:,} queries in as many rows, for two epochs",
    *(flat_search, our_search, enough_recall),
    must=5,
    aim=25,
    warm_up=False,
)
