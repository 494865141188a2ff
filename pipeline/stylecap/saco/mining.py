"""Positive and negative examples for one epoch of SACO's contrast (its section 3.5).

Beyond the paper: candidates are triplets of other photos only; positives can be held to the
anchor's style; and `hard` negatives reuse the batch, where the paper encodes M fresh ones. A
negative that looks false, since it has the anchor's style and tags, can be left out, and the
anchor's own photo in another style can be added as one more.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stylecap.config import MiningSettings
from stylecap.progress import track
from stylecap.saco.retrieval import (
    TOP,
    Floats,
    Rows,
    Searcher,
    SimilarityWeights,
    TripletIndex,
    trade_off,
)

DEPTH = 128  # results searched for a hard negative
POOL = 1024  # random triplets that a batch's other negatives are drawn from
CHUNK = 2048  # anchors in one search
NONE = -1

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Examples:
    anchors: Rows  # [A]
    positives: Rows  # [A]
    negatives: Rows  # [A, at most M]; NONE where the data hold too few


def negative_threshold(best: Floats, omega: float, epoch: int) -> Floats:
    """A negative must score below this. `best` is P_max."""
    return np.maximum(np.float32(0.1), best - np.float32(omega**epoch))


def weights_in(epoch: int, settings: MiningSettings) -> SimilarityWeights:
    if settings.neighbours == "visual":
        return SimilarityWeights(objects=0.0, roi=1.0, triplet=0.0)
    return trade_off(settings.theta, settings.phi, epoch)


class Miner:
    """Searches once for all of an epoch's anchors, then picks examples batch by batch."""

    def __init__(
        self,
        index: TripletIndex,
        photos: Rows,
        styles: Rows,
        anchors: Rows,
        epoch: int,
        settings: MiningSettings,
        rng: np.random.Generator,
        gpu: int | None = None,
    ) -> None:
        self.index, self.photos, self.styles = index, photos, styles  # [triplets] each
        self.epoch, self.settings, self.rng, self.gpu = epoch, settings, rng, gpu
        self.weights = weights_in(epoch, settings)
        self._own = int(np.bincount(photos).max())  # results that may be of the anchor's photo
        self._tally: Counter[str] = Counter()
        tags = np.packbits(index.vectors[:, : index.classes] > 0, axis=1)
        self._tagged: Flags = np.asarray(tags.any(axis=1))
        self._kinds = np.unique(np.column_stack([styles, tags]), axis=0, return_inverse=True)[1]
        self._by_photo = photos.argsort(kind="stable")
        self._starts = np.searchsorted(photos[self._by_photo], photos)  # of each row's photo there

        self.top = np.full((len(index), TOP), NONE)  # each anchor's best
        self.best = np.zeros(len(index), np.float32)  # P_max
        self.hardest = np.full(len(index), NONE)  # the first result below the threshold
        anchors = np.unique(anchors)
        self._search(anchors)
        self.choices = self.top  # what a positive is drawn from
        if settings.positives == "same_style":
            self.choices = self._search_styles(anchors)

    def pick(self, anchors: Rows, batch: Rows) -> Examples:
        """Examples for the `anchors` among a `batch`. An anchor that has none is left out."""
        usable = (self.choices[anchors, 0] != NONE) & self._has_query(anchors)
        self._tally.update(anchors=int(usable.sum()), skipped=int((~usable).sum()))
        anchors = anchors[usable]
        if len(anchors) == 0:
            return Examples(anchors, anchors, anchors[:, None])
        choices = self.choices[anchors]
        drawn = self.rng.integers((choices != NONE).sum(axis=1))
        positives = choices[np.arange(len(anchors)), drawn]
        negatives = self._negatives(anchors, batch)
        self._count(anchors, positives, negatives)
        if self.settings.style_negatives:
            negatives = np.hstack([negatives, self._other_styles(anchors, batch)])
        return Examples(anchors, positives, negatives)

    def figures(self) -> dict[str, float]:
        """The epoch so far: counts, and means over anchors or over negatives."""
        tally = self._tally
        anchors, negatives = max(tally["anchors"], 1), max(tally["negatives"], 1)
        hard = max(tally["hard"], 1)
        easy = max(tally["negatives"] - tally["hard"], 1)
        per_anchor = ("p_max", "threshold", "p_positive", "same_style_positives")
        figures = {
            "object_weight": self.weights.objects,
            **{name: tally[name] for name in ("anchors", "skipped", "negatives", "ineligible")},
            "hard_from_search": tally["hard_from_search"],
            **{name: tally[name] / anchors for name in per_anchor},
            "p_negative": tally["p_negative"] / negatives,
            "p_hard": tally["p_hard"] / hard,
            "p_easy": (tally["p_negative"] - tally["p_hard"]) / easy,
            "false_hard": tally["false_hard"] / hard,
            "false_easy": (tally["false"] - tally["false_hard"]) / easy,
            "style_negatives": tally["style_negatives"],
        }
        return {name: round(value, 4) for name, value in figures.items()}

    def _search(self, anchors: Rows) -> None:
        search = Searcher(self.index, self.weights, anchors, gpu=self.gpu)
        for start in track(range(0, len(anchors), CHUNK), "mining", "searches"):
            chunk = anchors[start : start + CHUNK]
            scores, rows, other = self._other_photos(search, chunk, DEPTH)
            self.top[chunk] = _first(rows, other, TOP)
            self.best[chunk] = np.where(other, scores, -1).max(axis=1)
            below = (scores < self._threshold(chunk)[:, None]) & ~self._dropped(chunk, rows)
            self.hardest[chunk] = _first(rows, other & below & (other.cumsum(1) > TOP), 1)[:, 0]

    def _search_styles(self, anchors: Rows) -> Rows:
        top = np.full_like(self.top, NONE)
        for style in np.unique(self.styles[anchors]):
            own = anchors[self.styles[anchors] == style]
            among = np.flatnonzero(self.styles == style)
            search = Searcher(self.index, self.weights, own, among, self.gpu)
            for chunk in np.split(own, range(CHUNK, len(own), CHUNK)):
                _, rows, other = self._other_photos(search, chunk, TOP)
                top[chunk] = _first(rows, other, TOP)
        return top

    def _other_photos(self, search: Searcher, anchors: Rows, n: int) -> tuple[Floats, Rows, Flags]:
        scores, rows = search(anchors, n + self._own, self.rng)
        return scores, rows, self.photos[rows] != self.photos[anchors, None]

    def _has_query(self, anchors: Rows) -> Flags:
        """False for a photo with no objects while objects are all that counts."""
        return np.asarray(self.index.queries(anchors, self.weights).any(axis=1))

    def _looks_false(self, anchors: Rows, rows: Rows) -> Flags:
        """Whether each of `rows` [anchors, n] has its anchor's style and exactly its tags."""
        alike: Flags = self._kinds[rows] == self._kinds[anchors, None]
        return alike & self._tagged[anchors, None]

    def _dropped(self, anchors: Rows, rows: Rows) -> Flags:
        return self._looks_false(anchors, rows) & self.settings.drop_false_negatives

    def _other_styles(self, anchors: Rows, batch: Rows) -> Rows:
        """Each anchor's photo in another style, [anchors, 1]: from the batch, if that has it."""
        places = self._starts[anchors, None] + np.arange(self._own)
        rows = self._by_photo[places.clip(max=len(self.index) - 1)]
        order = np.argsort(self.rng.random(rows.shape) - np.isin(rows, batch), axis=1)
        rows = np.take_along_axis(rows, order, axis=1)
        same_photo = self.photos[rows] == self.photos[anchors, None]
        found = _first(rows, same_photo & (self.styles[rows] != self.styles[anchors, None]), 1)
        self._tally.update(style_negatives=int((found != NONE).sum()))
        return found

    def _threshold(self, anchors: Rows) -> Floats:
        return negative_threshold(self.best[anchors], self.settings.omega, self.epoch)

    def _negatives(self, anchors: Rows, batch: Rows) -> Rows:
        count = self.settings.negative_count
        pool = self.rng.choice(len(self.index), min(POOL, len(self.index)), replace=False)
        near = np.hstack([self.top[anchors], self.choices[anchors]])
        if self.settings.negatives == "sampled":
            return self._draw(anchors, pool, near, count)
        hard = self.hardest[anchors, None]
        self._tally.update(hard_from_search=int((hard != NONE).sum()))
        searched = (hard != NONE) & (hard != near).all(axis=1, keepdims=True)
        hard = np.where(searched, hard, self._draw(anchors, pool, near, 1, hardest=True))
        rest = self._draw(anchors, np.unique(batch), np.hstack([near, hard]), count - 1)
        return np.hstack([hard, rest])

    def _draw(
        self, anchors: Rows, pool: Rows, barred: Rows, count: int, hardest: bool = False
    ) -> Rows:
        """Eligible rows of `pool`, at random or hardest first; when too few, the lowest-scoring."""
        scores = self.index.scores(anchors, pool, self.weights)  # [anchors, pool]
        allowed = (self.photos[pool] != self.photos[anchors, None]) & ~self._dropped(anchors, pool)
        allowed &= (pool[None, :, None] != barred[:, None, :]).all(axis=2)
        eligible = scores < self._threshold(anchors)[:, None]
        liking = scores if hardest else self.rng.random(scores.shape)
        order = np.lexsort((np.where(eligible, -liking, scores), ~eligible))  # the eligible first
        return _first(pool[order], np.take_along_axis(allowed, order, axis=1), count)

    def _count(self, anchors: Rows, positives: Rows, negatives: Rows) -> None:
        queries, mask = self.index.queries(anchors, self.weights), negatives != NONE
        p_negative = np.einsum("ad,amd->am", queries, self.index.vectors[negatives])
        threshold = self._threshold(anchors)
        hardest = np.where(mask, p_negative, -np.inf).argmax(axis=1, keepdims=True)
        hard = mask & (np.arange(mask.shape[1]) == hardest)
        false = mask & self._looks_false(anchors, negatives)
        sums = {
            "negatives": mask.sum(),
            "hard": hard.sum(),
            "p_hard": p_negative[hard].sum(),
            "false": false.sum(),
            "false_hard": (false & hard).sum(),
            "ineligible": (mask & (p_negative >= threshold[:, None])).sum(),
            "p_max": self.best[anchors].sum(),
            "threshold": threshold.sum(),
            "p_positive": (queries * self.index.vectors[positives]).sum(),
            "p_negative": p_negative[mask].sum(),
            "same_style_positives": (self.styles[positives] == self.styles[anchors]).sum(),
        }
        self._tally.update({name: value.item() for name, value in sums.items()})


def _first(rows: Rows, wanted: Flags, count: int) -> Rows:
    """The first `count` wanted entries of each line of `rows`, padded with NONE."""
    firsts = np.full((len(rows), count), NONE)
    rank = wanted.cumsum(axis=1) - 1
    lines, columns = np.nonzero(wanted & (rank < count))
    firsts[lines, rank[lines, columns]] = rows[lines, columns]
    return firsts
