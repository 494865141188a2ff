"""What `evaluate` finds out about a model, and the files that hold it."""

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
        """Under the model's name, or DVC would put the file's whole path before each column."""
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
                tallies = _from_arrays(dict(arrays))
        except (zipfile.BadZipFile, ValueError, KeyError, EOFError) as error:
            raise InputError(folder / ITEMS, "damaged: run `evaluate` again") from error
        rows = scores.items() if isinstance(scores, dict) else ()
        scores = {style: row for style, row in rows if isinstance(row, dict)}  # not added figures
        if not set(scores) == set(about["styles"]) == set(tallies):
            raise InputError(folder, f"{', '.join(FILES)} are not of one evaluation")
        return cls(about["split"], scores, about["styles"], tallies)


def captions_hash(captions: Iterable[tuple[str, str]]) -> str:
    """Of the photos that were scored and their captions, so that a later edit is noticed."""
    return key_of(sorted(captions))


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(entry) for key, entry in value.items()}
    if isinstance(value, tuple):
        return list(map(_rounded, value))
    return round(value, DECIMALS) if isinstance(value, float) else value


def _as_arrays(tallies: Mapping[str, CaptionStatistics]) -> dict[str, Any]:
    """One table, with NaN where a style lacks a metric. By columns, it packs to half the size."""
    names = [photo for tally in tallies.values() for photo in tally.photos]
    photos, photo = np.unique(names, return_inverse=True)
    style = np.repeat(range(len(tallies)), [len(tally.photos) for tally in tallies.values()])
    arrays = {"styles": np.array(list(tallies)), "style": style, "photos": photos, "photo": photo}
    for number, tally in enumerate(tallies.values()):
        for metric, rows in tally.statistics.items():
            if metric not in arrays:
                arrays[metric] = np.full((len(names), rows.shape[1]), np.nan, np.float32, order="F")
            arrays[metric][style == number] = rows
    return arrays


def _from_arrays(arrays: Mapping[str, np.ndarray]) -> dict[str, CaptionStatistics]:
    tallies = {}
    for number, style in enumerate(arrays["styles"].tolist()):
        rows = arrays["style"] == number
        found = {metric: arrays[metric][rows] for metric in METRICS if metric in arrays}
        statistics = {metric: some for metric, some in found.items() if not np.isnan(some).any()}
        tallies[style] = CaptionStatistics(
            arrays["photos"][arrays["photo"][rows]].tolist(), statistics
        )
    return tallies
