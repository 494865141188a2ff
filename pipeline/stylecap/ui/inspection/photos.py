"""Finding photos, and all that the artifacts hold about one."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from stylecap import paths
from stylecap.config import Metric
from stylecap.errors import StylecapError
from stylecap.eval.results import ITEMS, Evaluation
from stylecap.eval.statistics import figures
from stylecap.saco.retrieval import Floats, unit
from stylecap.store.cache import fixed_subset
from stylecap.store.grids import Grids, photo_vectors
from stylecap.store.manifest import POOLED
from stylecap.store.objects import Objects
from stylecap.text.scene_graph import SceneGraph, read_graphs
from stylecap.ui.inspection.artifacts import ArtifactReader, Query, casefolded
from stylecap.ui.report.drawing import graph_view

# The metrics that mean something for one caption. Higher is better in each.
BY_PHOTO: tuple[Metric, ...] = ("relevance", "sense", "cider", "own_style", "cls", "meteor")


MOST_SEARCHED, AT_ONCE, NEAREST = 10_000, 100, 8


class PhotoViews:
    """Gathers what is known of a photo. A part that no stage has made yet is None."""

    def __init__(self, artifacts: ArtifactReader) -> None:
        self.artifacts, self.scores = artifacts, PhotoScores(artifacts)

    def view(self, name: str) -> dict[str, Any]:
        artifacts, photo = self.artifacts, self.artifacts.photo(name)
        graph = self._graphs.get(photo.id)
        captions = [
            {"model": model, "style": style, "text": text}
            for model, written in artifacts.written.items()
            for style, text in written.get(photo.id, {}).items()
        ]
        return vars(photo) | {
            "description": artifacts.descriptions.get(photo.id),
            "tags": self._tags(photo.id),
            "features": self._features(photo.id),
            "graph": graph and graph_view(graph),
            "references": [
                {"id": c.id, "style": c.style, "text": c.text}
                for c in artifacts.references[photo.id]
            ],
            "captions": captions,
            "scores": [self.scores.of_caption(c["model"], c["style"], photo.id) for c in captions],
            "drew_on": [
                {"style": row.style, "text": line}
                for row in artifacts.recalled
                if row.photo == photo.id
                for line in row.lines
            ],
        }

    def search(self, words: str, split: str | None = None) -> list[str]:
        """Photos whose name, tags, description, references or captions hold all the `words`."""
        query, photos = Query(words), self.artifacts.photos
        found = (name for name, text in self._texts.items() if query.matches(text))
        return [name for name in found if split in (None, photos[name].split)]

    def _tags(self, photo: str) -> list[dict[str, Any]] | None:
        if self._objects is None or photo not in self._objects:
            return None
        found = self._objects.detections(photo)
        rows = zip(found.tags, found.scores.tolist(), found.boxes.tolist(), strict=True)
        return [{"tag": t, "score": round(s, 3), "box": list(map(round, b))} for t, s, b in rows]

    def _features(self, photo: str) -> dict[str, Any] | None:
        if self._grids is None or photo not in self._grids:
            return None
        grid = self._grids.read([photo])[0].astype(float)
        return {
            "backbone": self._grids.settings["backbone"],
            "row": self._grids.row(photo),
            "shape": list(grid.shape),
            "mean": round(grid.mean(), 4),
            "deviation": round(grid.std(), 4),
            "norms": np.linalg.norm(grid, axis=1)
            .round(1)
            .reshape(math.isqrt(len(grid)), -1)
            .tolist(),
        }

    @cached_property
    def _texts(self) -> dict[str, str]:
        """The searchable text of each photo. Test photos, which have captions, come first."""
        artifacts, texts = self.artifacts, {}
        detected = self._objects.ids if self._objects else []
        tags = (
            dict(zip(detected, self._objects.classes(detected), strict=True))
            if self._objects
            else {}
        )
        order = ("test", "val", "train")
        for photo in sorted(artifacts.photos.values(), key=lambda p: order.index(p.split)):
            written = (t for w in artifacts.written.values() for t in w.get(photo.id, {}).values())
            human = (f"{c.id} {c.text}" for c in artifacts.references[photo.id])
            described = (*tags.get(photo.id, ()), artifacts.descriptions.get(photo.id, ""))
            texts[photo.id] = casefolded(" ".join((photo.id, *described, *human, *written)))
        return texts

    @cached_property
    def _grids(self) -> Grids | None:
        return (
            Grids(self.artifacts.workspace / paths.GRIDS)
            if self.artifacts.has(paths.GRIDS)
            else None
        )

    @cached_property
    def _objects(self) -> Objects | None:
        return (
            Objects(self.artifacts.workspace / paths.DETECTIONS)
            if self.artifacts.has(paths.DETECTIONS)
            else None
        )

    @cached_property
    def _graphs(self) -> dict[str, SceneGraph]:
        return (
            read_graphs(self.artifacts.workspace / paths.IMAGE_GRAPHS)
            if self.artifacts.has(paths.IMAGE_GRAPHS)
            else {}
        )


class PhotoScores:
    """Each caption's and each photo's own scores, from the statistics that `evaluate` stored."""

    def __init__(self, artifacts: ArtifactReader) -> None:
        self.artifacts = artifacts

    def available(self) -> list[tuple[str, Metric]]:
        """Lists each model with each of its scores."""
        return [
            (model, metric)
            for model, run in self._runs.items()
            for metric in BY_PHOTO
            if metric in run.per_caption[POOLED].statistics
        ]

    def of_photos(self, model: str, metric: Metric) -> dict[str, float]:
        """Averages a score over each photo's stylized captions."""
        pooled = self._runs[model].per_caption[POOLED]
        values = figures(metric, pooled.by_photo()[metric])[metric]
        return dict(zip(sorted(set(pooled.photos)), values.tolist(), strict=True))

    def of_caption(self, model: str, style: str, photo: str) -> dict[str, float]:
        per_caption = self._runs[model].per_caption.get(style) if model in self._runs else None
        if per_caption is None or photo not in per_caption.photos:
            return {}
        row, known = (
            per_caption.photos.index(photo),
            (m for m in BY_PHOTO if m in per_caption.statistics),
        )
        return {m: round(float(figures(m, per_caption.statistics[m][row])[m]), 1) for m in known}

    @cached_property
    def _runs(self) -> dict[str, Evaluation]:
        folders = {m: self.artifacts.workspace / paths.REPORTS / m for m in self.artifacts.written}
        return {m: Evaluation.load(f) for m, f in folders.items() if (f / ITEMS).is_file()}


class SimilarPhotos:
    """Finds the training photos that look most like a photo, by the cosine of stored features."""

    def __init__(self, artifacts: ArtifactReader) -> None:
        if not artifacts.has(paths.GRIDS):
            raise StylecapError(
                "no features are stored to compare photos by. Either no method that is switched "
                "on reads them, or `dvc repro features` has not run"
            )
        self.grids = Grids(artifacts.workspace / paths.GRIDS)
        training = [
            n for n, p in artifacts.photos.items() if p.split == "train" and n in self.grids
        ]
        if not training:
            raise StylecapError(f"{paths.GRIDS} holds no training photo: run `dvc repro features`")
        self.names = sorted(fixed_subset(training, MOST_SEARCHED), key=self.grids.row)
        starts = range(0, len(self.names), AT_ONCE)
        vectors = np.vstack([self._vectors(self.names[n : n + AT_ONCE]) for n in starts])
        self.centre = vectors.mean(axis=0)
        self.vectors = unit(vectors - self.centre)

    def view(self, photo: str) -> dict[str, Any]:
        cosines = self.vectors @ unit(self._vectors([photo]) - self.centre)[0]
        rows = [row for row in np.argsort(-cosines)[: NEAREST + 1] if self.names[row] != photo]
        nearest = {self.names[row]: round(float(cosines[row]), 3) for row in rows[:NEAREST]}
        return {"among": len(self.names), "nearest": nearest}

    def _vectors(self, photos: list[str]) -> Floats:
        return photo_vectors(self.grids.read(photos), self.grids.settings)
