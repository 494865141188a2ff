"""Mining (section 3.5): a positive and M negative examples for each anchor of the contrasts.

A positive is drawn from the anchor's ten best triplets by Eq. 14's P. A negative is eligible if it
is not among those ten and scores below `negative_threshold`.

Beyond the paper: candidates are triplets of other photos only, and when too few negatives are
eligible, the lowest-scoring are taken. These settings depart from it too:
- `positives: same_style` draws the positive from the anchor's own style.
- `negatives: hard` takes the hardest eligible negative, and the rest from the batch, which is
  encoded anyway. `sampled` draws all M at random, as the paper does.
- `drop_false_negatives` leaves out a negative that has the anchor's style and exactly its objects.
- `style_negatives` adds the anchor's own photo in another style as one more negative.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylecap.config import MiningSettings
from stylecap.progress import track
from stylecap.saco.retrieval import TOP, Floats, Rows, Searcher, TripletIndex, weights_in

DEPTH = 128  # search results in which a hard negative is looked for
POOL = 1024  # random triplets from which a batch's `sampled` negatives, or spare hard ones, come
CHUNK = 2048  # anchors in one search
NONE = -1  # stands where there is no row

Mask = NDArray[np.bool_]


class Examples(NamedTuple):
    """Rows of the index."""

    anchors: Rows  # [A]
    positives: Rows  # [A]
    negatives: Rows  # [A, M], and one more column with `style_negatives`; NONE where too few


def negative_threshold(p_max: Floats, omega: float, epoch: int) -> Floats:
    """The rule after Eq. 14: a negative scores below max(0.1, P_max - omega^epoch)."""
    return np.maximum(np.float32(0.1), p_max - np.float32(omega**epoch))


class Miner:
    """Searches once for all of an epoch's anchors, and then picks examples batch by batch."""

    def __init__(
        self,
        index: TripletIndex,
        photos: Rows,  # [triplets]: the number of each one's photo
        styles: Rows,  # [triplets]: the number of each one's style
        anchors: Rows,
        epoch: int,
        settings: MiningSettings,
        rng: np.random.Generator,
        gpu: int | None = None,
    ) -> None:
        self.index, self.photos, self.styles = index, photos, styles
        self.epoch, self.settings, self.rng, self.gpu = epoch, settings, rng, gpu
        self.weights = weights_in(epoch, settings)

        self._most_per_photo = int(np.bincount(photos).max())
        self._by_photo = photos.argsort(kind="stable")
        self._photo_starts = np.searchsorted(photos[self._by_photo], photos)  # in `_by_photo`
        objects = np.packbits(index.objects > 0, axis=1)
        self._has_objects: Mask = np.asarray(objects.any(axis=1))
        # Triplets share a group if they have the same style and the same objects.
        self._groups = np.unique(np.column_stack([styles, objects]), axis=0, return_inverse=True)[1]

        self.top = np.full((len(index), TOP), NONE)  # each anchor's best triplets
        self.best = np.zeros(len(index), np.float32)  # each anchor's P_max
        self.hardest = np.full(len(index), NONE)  # each anchor's first eligible search result
        anchors = np.unique(anchors)
        self._search(anchors)
        self.choices = self.top  # the triplets from which each anchor's positive is drawn
        if settings.positives == "same_style":
            self.choices = self._search_within_styles(anchors)

    def pick(self, anchors: Rows, batch: Rows) -> Examples:
        """Examples for some `anchors` of a `batch`. An anchor with no positive is left out."""
        # A photo with no objects has an all-zero query while objects are all that counts.
        has_query = self.index.queries(anchors, self.weights).any(axis=1)
        anchors = anchors[(self.choices[anchors, 0] != NONE) & has_query]
        if len(anchors) == 0:
            return Examples(anchors, anchors, anchors[:, None])
        positives, negatives = self._positives(anchors), self._negatives(anchors, batch)
        if self.settings.style_negatives:
            negatives = np.hstack([negatives, self._style_negatives(anchors, batch)])
        return Examples(anchors, positives, negatives)

    def threshold(self, anchors: Rows) -> Floats:
        return negative_threshold(self.best[anchors], self.settings.omega, self.epoch)

    def looks_false(self, anchors: Rows, rows: Rows) -> Mask:
        """Whether each of `rows` [anchors, n] has its anchor's style and exactly its objects."""
        alike: Mask = self._groups[rows] == self._groups[anchors, None]
        return alike & self._has_objects[anchors, None]

    def _search(self, anchors: Rows) -> None:
        """Fills in `top`, `best` and `hardest`."""
        searcher = Searcher(self.index, self.weights, anchors, gpu=self.gpu)
        for start in track(range(0, len(anchors), CHUNK), "mining", "searches"):
            chunk = anchors[start : start + CHUNK]
            scores, rows, other_photo = self._results(searcher, chunk, DEPTH)
            self.top[chunk] = _first(rows, other_photo, TOP)
            self.best[chunk] = np.where(other_photo, scores, -1).max(axis=1)
            eligible = other_photo & (other_photo.cumsum(axis=1) > TOP)
            eligible &= scores < self.threshold(chunk)[:, None]
            if self.settings.drop_false_negatives:
                eligible &= ~self.looks_false(chunk, rows)
            self.hardest[chunk] = _first(rows, eligible, 1)[:, 0]

    def _search_within_styles(self, anchors: Rows) -> Rows:
        """Each anchor's best triplets of its own style: [triplets, TOP]."""
        top = np.full_like(self.top, NONE)
        for style in np.unique(self.styles[anchors]):
            of_style = anchors[self.styles[anchors] == style]
            among = np.flatnonzero(self.styles == style)
            searcher = Searcher(self.index, self.weights, of_style, among, self.gpu)
            for chunk in np.split(of_style, range(CHUNK, len(of_style), CHUNK)):
                _, rows, other_photo = self._results(searcher, chunk, TOP)
                top[chunk] = _first(rows, other_photo, TOP)
        return top

    def _results(self, searcher: Searcher, anchors: Rows, count: int) -> tuple[Floats, Rows, Mask]:
        """Scores, rows, and which rows are of other photos. At least `count` rows can be."""
        scores, rows = searcher(anchors, count + self._most_per_photo, self.rng)
        return scores, rows, self.photos[rows] != self.photos[anchors, None]

    def _positives(self, anchors: Rows) -> Rows:
        choices = self.choices[anchors]
        return choices[np.arange(len(anchors)), self.rng.integers((choices != NONE).sum(axis=1))]

    def _negatives(self, anchors: Rows, batch: Rows) -> Rows:
        count = self.settings.negative_count
        pool = self.rng.choice(len(self.index), min(POOL, len(self.index)), replace=False)
        near = np.hstack([self.top[anchors], self.choices[anchors]])
        if self.settings.negatives == "sampled":
            return self._draw(anchors, pool, near, count)
        hard = self.hardest[anchors, None]
        usable = (hard != NONE) & (hard != near).all(axis=1, keepdims=True)
        hard = np.where(usable, hard, self._draw(anchors, pool, near, 1, hardest=True))
        rest = self._draw(anchors, np.unique(batch), np.hstack([near, hard]), count - 1)
        return np.hstack([hard, rest])

    def _draw(
        self, anchors: Rows, pool: Rows, excluded: Rows, count: int, hardest: bool = False
    ) -> Rows:
        """Eligible rows of `pool`, at random or hardest first, and then the lowest-scoring."""
        scores = self.index.scores(anchors, pool, self.weights)  # [anchors, pool]
        allowed = self.photos[pool] != self.photos[anchors, None]
        allowed &= (pool[None, :, None] != excluded[:, None, :]).all(axis=2)
        if self.settings.drop_false_negatives:
            allowed &= ~self.looks_false(anchors, pool)
        eligible = scores < self.threshold(anchors)[:, None]
        priority = scores if hardest else self.rng.random(scores.shape)
        order = np.lexsort((np.where(eligible, -priority, scores), ~eligible))
        return _first(pool[order], np.take_along_axis(allowed, order, axis=1), count)

    def _style_negatives(self, anchors: Rows, batch: Rows) -> Rows:
        """Each anchor's photo in another style, from the batch if that has it: [anchors, 1]."""
        places = self._photo_starts[anchors, None] + np.arange(self._most_per_photo)
        rows = self._by_photo[places.clip(max=len(self.index) - 1)]
        order = np.argsort(self.rng.random(rows.shape) - np.isin(rows, batch), axis=1)
        rows = np.take_along_axis(rows, order, axis=1)
        same_photo = self.photos[rows] == self.photos[anchors, None]
        return _first(rows, same_photo & (self.styles[rows] != self.styles[anchors, None]), 1)


def _first(rows: Rows, wanted: Mask, count: int) -> Rows:
    """The first `count` wanted entries of each line of `rows`, padded with NONE."""
    firsts = np.full((len(rows), count), NONE)
    rank = wanted.cumsum(axis=1) - 1
    lines, columns = np.nonzero(wanted & (rank < count))
    firsts[lines, rank[lines, columns]] = rows[lines, columns]
    return firsts
