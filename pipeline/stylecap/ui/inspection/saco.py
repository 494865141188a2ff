"""A training triplet's neighbours, as SACO's miner sees them (Eq. 11-14)."""

from typing import Any

import numpy as np

from stylecap import paths
from stylecap.config import MiningSettings
from stylecap.errors import StylecapError
from stylecap.saco.index import indexed_triplets, load_object_index, read_left_out
from stylecap.saco.mining import NONE, Miner, negative_threshold
from stylecap.saco.retrieval import Rows, SimilarityWeights, TripletIndex
from stylecap.store.files import read_json
from stylecap.store.manifest import FACTUAL
from stylecap.ui.inspection.artifacts import ArtifactReader

BATCH = 128  # random triplets that stand in for a batch
PARTS = dict(
    zip(SimilarityWeights._fields, map(SimilarityWeights._make, np.eye(3).tolist()), strict=True)
)


class TripletViews:
    def __init__(
        self, artifacts: ArtifactReader, settings: MiningSettings, first: bool = False
    ) -> None:
        """Mines as in the last epoch, or as in the first if asked or if SACO is not trained."""
        self.artifacts, self.settings, self.epoch = artifacts, settings, 0
        path = artifacts.path(paths.OBJECT_INDEX, "index")
        rows = artifacts.path(paths.INDEX_ROWS, "index")
        self.left_out = read_left_out(rows)
        self.triplets = indexed_triplets(list(artifacts.captions.values()), rows)
        if settings.neighbours == "visual":  # only training stores these, alike in every epoch
            path = artifacts.path(paths.LAST_INDEX, "saco_train")
        if not first and artifacts.has(paths.LAST_INDEX) and artifacts.has(paths.MINING):
            path = artifacts.workspace / paths.LAST_INDEX
            self.epoch = max(0, len(read_json(artifacts.workspace / paths.MINING)) - 1)
        self.index: TripletIndex = load_object_index(path, rows, self.triplets)
        self.classes = np.array(read_json(rows)["classes"])
        if len(self.index) != len(self.triplets):
            raise StylecapError(
                f"{paths.LAST_INDEX} is of other captions: run `dvc repro saco_train`"
            )

    def view(self, name: str) -> dict[str, Any]:
        """`name` is a caption's id, or a photo's name for its first stylized caption."""
        anchor, rng = np.array([self._row(name)]), np.random.default_rng(0)
        photos, styles = (
            np.unique([str(getattr(c, key)) for c in self.triplets], return_inverse=True)[1]
            for key in ("image", "style")
        )
        miner = Miner(self.index, photos, styles, anchor, self.epoch, self.settings, rng)
        examples = miner.pick(anchor, rng.permutation(len(self.index))[:BATCH])
        positives = miner.choices[anchor[0]] if len(examples.anchors) else examples.anchors
        best, negatives = miner.best[anchor], examples.negatives.ravel()
        of_own_photo = photos[negatives] == photos[anchor]  # no threshold applies to these
        return {
            "anchor": self._about(anchor[0]),
            "epoch": self.epoch,
            "weights": {part: round(w, 4) for part, w in miner.weights._asdict().items()},
            "p_max": round(best.item(), 4),
            "threshold": round(negative_threshold(best, self.settings.omega, self.epoch).item(), 4),
            "positives": self._scored(anchor, positives, miner.weights),
            "negatives": self._scored(anchor, negatives[~of_own_photo], miner.weights),
            "style_negatives": self._scored(anchor, negatives[of_own_photo], miner.weights),
        }

    def _row(self, name: str) -> int:
        known = name in self.artifacts.captions or any(c.id == name for c in self.triplets)
        photo = None if known else self.artifacts.photo(name).id
        rows = [i for i, c in enumerate(self.triplets) if c.id == name or c.image == photo]
        if name in self.left_out:
            raise StylecapError(f"`{name}` was left out of the index: {self.left_out[name]}")
        if not rows:
            raise StylecapError(f"`{name}` is not in the index, which holds training pairs only")
        return min(rows, key=lambda row: self.triplets[row].style == FACTUAL)

    def _about(self, row: int) -> dict[str, Any]:
        caption, present = self.triplets[row], self.index.vectors[row, : self.index.classes] > 0
        about = {"id": caption.id, "photo": caption.image, "style": caption.style}
        return about | {"text": caption.text, "tags": self.classes[present].tolist()}

    def _scored(self, anchor: Rows, rows: Rows, weights: SimilarityWeights) -> list[dict[str, Any]]:
        rows = rows[rows != NONE]
        scores = {
            n: self.index.scores(anchor, rows, w)[0] for n, w in (PARTS | {"p": weights}).items()
        }
        return [
            self._about(rows[i]) | {name: round(each[i].item(), 4) for name, each in scores.items()}
            for i in np.argsort(-scores["p"], kind="stable")
        ]
