"""An `Evaluation`, and the files that hold it.

metrics.json has the scores; details.json their intervals and what else explains them; and items.npz
each caption's statistics, from which two runs can be tested against each other.
"""

import io
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stylecap.config import METRICS
from stylecap.errors import InputError
from stylecap.eval.statistics import CaptionStatistics
from stylecap.store.cache import key_of
from stylecap.store.files import atomic, check_stamp, read_json, stamp, write_json
from stylecap.store.manifest import POOLED

FORMAT, VERSION = "evaluation", 1
SCORES, DETAILS, ITEMS = FILES = "metrics.json", "details.json", "items.npz"
DECIMALS = 4

# DVC gives each figure a column, and more than two for a model push the settings off the screen.
HEADLINE, HEADLINE_SIZE = "headline.json", 2
HEADLINE_CHOICES = ("cider", "own_style", "relevance", "sense", "cls", "distinct")


@dataclass(frozen=True)
class Evaluation:
    """Each mapping has an entry for each style, and one for `all`."""

    split: str
    scores: dict[str, dict[str, float | str]]
    details: dict[str, dict[str, Any]]
    per_caption: dict[str, CaptionStatistics]

    @property
    def tallies(self) -> dict[str, CaptionStatistics]:
        """The name that earlier releases gave `per_caption`."""
        return self.per_caption

    def save(self, folder: Path) -> None:
        write_json(folder / SCORES, _rounded(self.scores))
        details = {"split": self.split, "styles": _rounded(self.details)}
        write_json(folder / DETAILS, stamp(FORMAT, VERSION) | details)
        with atomic(folder / ITEMS) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **_as_arrays(self.per_caption))

    def save_headline(self, folder: Path) -> None:
        """Writes the figures that `dvc exp show` lists.

        They stand under the model's name, or DVC would put the file's path before each column.
        """
        pooled = self.scores[POOLED]
        found = [(n, v) for n in HEADLINE_CHOICES if isinstance(v := pooled.get(n), int | float)]
        figures = {name: round(value, 2) for name, value in found[:HEADLINE_SIZE]}
        write_json(folder / HEADLINE, {folder.name: figures})

    @classmethod
    def load(cls, folder: Path) -> "Evaluation":
        for name in FILES:
            if not (folder / name).is_file():
                raise InputError(folder, f"not what `evaluate` writes: it has no {name}")
        scores, about = read_json(folder / SCORES), read_json(folder / DETAILS)
        check_stamp(folder / DETAILS, about if isinstance(about, dict) else {}, FORMAT, VERSION)
        try:
            with np.load(io.BytesIO((folder / ITEMS).read_bytes())) as arrays:
                per_caption = _from_arrays(dict(arrays))
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
            raise InputError(folder / ITEMS, "damaged: run `evaluate` again") from error
        rows = scores.items() if isinstance(scores, dict) else ()
        scores = {style: row for style, row in rows if isinstance(row, dict)}  # not added figures
        if not set(scores) == set(about["styles"]) == set(per_caption):
            raise InputError(folder, f"{', '.join(FILES)} are not of one evaluation")
        return cls(about["split"], scores, about["styles"], per_caption)


def captions_hash(captions: Iterable[tuple[str, str]]) -> str:
    """A hash of the photos that were scored and their captions, so that a later edit is noticed."""
    return key_of(sorted(captions))


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(entry) for key, entry in value.items()}
    if isinstance(value, tuple):
        return list(map(_rounded, value))
    return round(value, DECIMALS) if isinstance(value, float) else value


def _as_arrays(per_caption: Mapping[str, CaptionStatistics]) -> dict[str, Any]:
    """One table, with NaN where a style lacks a metric. Stored by columns, it packs to half."""
    names = [photo for measured in per_caption.values() for photo in measured.photos]
    photos, photo = np.unique(names, return_inverse=True)
    style = np.repeat(
        range(len(per_caption)), [len(measured.photos) for measured in per_caption.values()]
    )
    arrays = {
        "styles": np.array(list(per_caption)),
        "style": style,
        "photos": photos,
        "photo": photo,
    }
    for number, measured in enumerate(per_caption.values()):
        for metric, rows in measured.statistics.items():
            if metric not in arrays:
                arrays[metric] = np.full((len(names), rows.shape[1]), np.nan, np.float32, order="F")
            arrays[metric][style == number] = rows
    return arrays


def _from_arrays(arrays: Mapping[str, np.ndarray]) -> dict[str, CaptionStatistics]:
    per_caption = {}
    for number, style in enumerate(arrays["styles"].tolist()):
        rows = arrays["style"] == number
        found = {metric: arrays[metric][rows] for metric in METRICS if metric in arrays}
        statistics = {metric: some for metric, some in found.items() if not np.isnan(some).any()}
        per_caption[style] = CaptionStatistics(
            arrays["photos"][arrays["photo"][rows]].tolist(), statistics
        )
    return per_caption
