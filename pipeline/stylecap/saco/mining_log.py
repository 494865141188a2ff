"""What mining found in each epoch: the statistics of mining.json and the samples of examples.json.

Nothing here changes what is learnt.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from stylecap.saco.mining import NONE, Examples, Miner
from stylecap.saco.retrieval import Rows, TripletIndex
from stylecap.store.manifest import FACTUAL, Caption

WATCHED = 3  # triplets whose examples are shown in every epoch
SHOWN_NEGATIVES = 2
SUMMARY = (
    "in the last epoch, positives scored {p_positive:.2f}, hard negatives {p_hard:.2f} "
    "({false_hard:.0%} look false) and easy ones {p_easy:.2f} ({false_easy:.0%})"
)


def mining_statistics(miner: Miner, picked: Sequence[Examples], asked: int) -> dict[str, float]:
    """Sums up the examples that the miner `picked` when it was `asked` about so many anchors."""
    sums: Counter[str] = Counter()
    for examples in picked:
        sums.update(_sums(miner, examples))
    anchors, negatives = max(sums["anchors"], 1), max(sums["negatives"], 1)
    hard, easy = max(sums["hard"], 1), max(sums["negatives"] - sums["hard"], 1)
    statistics = {
        "object_weight": miner.weights.objects,  # theta^epoch
        "anchors": sums["anchors"],  # triplets that were contrasted
        "skipped": asked - sums["anchors"],  # those with no objects in epoch 0, or no candidate
        "negatives": sums["negatives"],
        "ineligible": sums["ineligible"],  # negatives that were not below the threshold
        "hard_from_search": sums["hard_from_search"],  # anchors whose search reached the threshold
        "p_max": sums["p_max"] / anchors,  # every `p_` is a mean of Eq. 14's P
        "threshold": sums["threshold"] / anchors,
        "p_positive": sums["p_positive"] / anchors,
        "same_style_positives": sums["same_style_positives"] / anchors,
        "p_negative": sums["p_negative"] / negatives,
        "p_hard": sums["p_hard"] / hard,  # of each anchor's hardest negative
        "p_easy": (sums["p_negative"] - sums["p_hard"]) / easy,  # of its other negatives
        "false_hard": sums["false_hard"] / hard,  # the share with the anchor's style and objects
        "false_easy": (sums["false"] - sums["false_hard"]) / easy,
        "style_negatives": sums["style_negatives"],  # no other statistic counts these
    }
    return {name: round(value, 4) for name, value in statistics.items()}


def _sums(miner: Miner, examples: Examples) -> dict[str, Any]:
    anchors, positives, negatives = examples
    sums = {"anchors": np.int64(len(anchors))}
    if miner.settings.style_negatives:
        sums["style_negatives"] = (negatives[:, -1] != NONE).sum()
        negatives = negatives[:, :-1]
    if miner.settings.negatives == "hard":
        sums["hard_from_search"] = (miner.hardest[anchors] != NONE).sum()
    queries, vectors = miner.index.queries(anchors, miner.weights), miner.index.vectors
    p_negative = np.einsum("ad,amd->am", queries, vectors[negatives])  # [A, M]
    present, threshold = negatives != NONE, miner.threshold(anchors)
    hardest = np.where(present, p_negative, -np.inf).argmax(axis=1, keepdims=True)
    hard = present & (np.arange(present.shape[1]) == hardest)
    false = present & miner.looks_false(anchors, negatives)
    sums |= {
        "negatives": present.sum(),
        "hard": hard.sum(),
        "false": false.sum(),
        "false_hard": (false & hard).sum(),
        "ineligible": (present & (p_negative >= threshold[:, None])).sum(),
        "threshold": threshold.sum(),
        "p_max": miner.best[anchors].sum(),
        "p_positive": (queries * vectors[positives]).sum(),
        "p_negative": p_negative[present].sum(),
        "p_hard": p_negative[hard].sum(),
        "same_style_positives": (miner.styles[positives] == miner.styles[anchors]).sum(),
    }
    return {name: value.item() for name, value in sums.items()}


def watched_rows(index: TripletIndex, triplets: Sequence[Caption]) -> Rows:
    """The same few triplets in every epoch: stylized and with objects, if there are such."""
    stylized = np.array([triplet.style != FACTUAL for triplet in triplets])
    rank = stylized.astype(int) + index.objects.any(axis=1)
    return np.random.default_rng(0).permutation(np.flatnonzero(rank == rank.max()))[:WATCHED]


def mining_samples(miner: Miner, examples: Examples, triplets: Sequence[Caption]) -> list[Any]:
    """Each anchor with its positive and its hardest negatives, by caption id."""
    samples = []
    for anchor, positive, negatives in zip(*examples, strict=True):
        rows = np.array([positive, *negatives[negatives != NONE]])
        scores = miner.index.scores(anchor[None], rows, miner.weights)[0].tolist()
        first, *others = (
            {"caption": triplets[row].id, "p": round(p, 3)}
            for row, p in zip(rows, scores, strict=True)
        )
        hardest = sorted(others, key=lambda other: other["p"], reverse=True)
        about = {"epoch": miner.epoch, "anchor": triplets[anchor].id}
        samples.append(about | {"positive": first, "negatives": hardest[:SHOWN_NEGATIVES]})
    return samples
