"""What the report shows of any one model: scores, curves, captions, and its best and worst.

DVC cannot make a stage depend on only those methods that are switched on, so each method's own
stage writes its part into one folder, and the page depends on that.
"""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stylecap.eval.results import Evaluation
from stylecap.eval.statistics import CaptionStatistics
from stylecap.store.cache import fixed_subset, key_of
from stylecap.store.files import check_stamp, read_json, stamp, write_json
from stylecap.store.manifest import FACTUAL, POOLED
from stylecap.ui.report.columns import TESTED

FORMAT, VERSION = "report part", 1
GALLERY, EXTREMES = 12, 4

ReportPart = dict[str, Any]
CaptionsByPhoto = Mapping[str, Mapping[str, str]]  # by photo and style


def describe_model(
    title: str, evaluation: Evaluation, written: CaptionsByPhoto, curves: Mapping[str, Path]
) -> ReportPart:
    """`curves` names each training phase's folder of plots."""
    ranked = sorted(
        (
            (round(100 * float(cider), 1), key_of(photo), photo, style)
            for style, per_caption in evaluation.per_caption.items()
            if style != POOLED and "cider" in per_caption.statistics
            for photo, (cider, _) in zip(
                per_caption.photos, per_caption.statistics["cider"], strict=True
            )
        ),
        reverse=True,
    )
    cases = [
        {"photo": photo, "style": style, "text": written[photo][style], "cider": cider}
        for cider, _, photo, style in [case for case in ranked if case[3] != FACTUAL] or ranked
    ]
    pooled = evaluation.per_caption[POOLED]
    return {
        "title": title,
        "split": evaluation.split,
        "scores": evaluation.scores,
        "intervals": {style: row["intervals"] for style, row in evaluation.details.items()},
        "human": {style: row["human"] for style, row in evaluation.details.items()},
        "pet_words": {style: row.get("pet_word") for style, row in evaluation.details.items()},
        "unstyled": {style: row.get("unstyled") for style, row in evaluation.details.items()},
        "judges": {style: row.get("judges", {}) for style, row in evaluation.details.items()},
        "test_sets": {style: row["test_set"] for style, row in evaluation.details.items()},
        "photos": sorted(set(pooled.photos)),
        "sums": {m: rows.tolist() for m, rows in pooled.by_photo().items() if m in TESTED},
        "curves": {phase: _read_curves(folder) for phase, folder in curves.items()},
        "gallery": {photo: written[photo] for photo in fixed_subset(written, GALLERY)},
        "best": cases[:EXTREMES],
        "worst": cases[EXTREMES:][::-1][:EXTREMES],
    }


def evaluation_of(part: ReportPart) -> Evaluation:
    """Rebuilds an evaluation from a part, which keeps only the pooled statistics of each photo."""
    keys = {"intervals": "intervals", "human": "human", "unstyled": "unstyled"}
    keys |= {"pet_word": "pet_words", "judges": "judges", "test_set": "test_sets"}
    details = {
        style: {name: part.get(key, {}).get(style) or {} for name, key in keys.items()}
        for style in part["scores"]
    }
    sums = {metric: np.array(rows) for metric, rows in part.get("sums", {}).items()}
    per_caption = CaptionStatistics(part.get("photos", []), sums)
    return Evaluation(part["split"], part["scores"], details, {POOLED: per_caption})


def write_part(path: Path, part: ReportPart) -> None:
    write_json(path, stamp(FORMAT, VERSION) | part)


def read_parts(folder: Path, models: Sequence[str]) -> list[ReportPart]:
    parts = [read_json(folder / f"{model}.json") for model in models]
    for model, part in zip(models, parts, strict=True):
        check_stamp(folder / f"{model}.json", part, FORMAT, VERSION)
    return parts


def _read_curves(folder: Path) -> dict[str, list[tuple[int, float]]]:
    curves = {}
    for path in sorted(folder.glob("metrics/*/*.tsv")):
        _, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t")
        curves[f"{path.parent.name}/{path.stem}"] = [(int(r[-2]), float(r[-1])) for r in rows]
    return curves
