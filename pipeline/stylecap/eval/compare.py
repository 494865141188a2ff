"""Comparing runs: their scores on one test set, each photo's change, and what made them differ."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from stylecap.errors import StylecapError
from stylecap.eval.files import read_result_file
from stylecap.eval.results import DECIMALS, Evaluation, captions_hash
from stylecap.eval.statistics import (
    CONFIDENCE,
    FIGURES,
    UNAVAILABLE,
    CaptionStatistics,
    Interval,
    figures,
    paired,
)
from stylecap.eval.style import VARIETY
from stylecap.store.manifest import FACTUAL, POOLED, style_stem
from stylecap.text.wording import WORDING

log = logging.getLogger(__name__)

NAMES = (*(name for names in FIGURES.values() for name in names), *VARIETY, *WORDING)
# A model gives these scores, and two runs may have used different models.
JUDGED = ("own_style", "cls", "cls_bert", "ppl", "sense", "relevance")

METRIC_OF = {figure: metric for metric, names in FIGURES.items() for figure in names}
PREFERRED = ("cider", "relevance", "sense", "own_style", *METRIC_OF)
LOWER_IS_BETTER = ("ppl", "oov")

CAPTIONS = "captions"
SEED = "training.seed"

Group = Mapping[str, Evaluation]  # runs that differ only in their seed, by name

Captions = Mapping[str, Mapping[str, str]]  # by style, then by photo
Differences = dict[str, dict[str, Any]]  # by key, then by run; a run that lacks the key is left out


# The scores of runs, or of groups of seeds, each against the first.


@dataclass(frozen=True)
class Cell:
    """One figure of one run or group. What does not apply to it is None."""

    style: str
    name: str
    runs: int
    metric: str
    value: float | None = None  # the mean, for a group
    low: float | None = None  # a single run's interval
    high: float | None = None
    deviation: float | None = None  # between a group's runs
    difference: float | None = None  # from the first
    difference_low: float | None = None
    difference_high: float | None = None
    p: float | None = None
    test: str | None = None
    unavailable: str | None = None


def compare(groups: Mapping[str, Group], style: str, metrics: Sequence[str] = ()) -> list[Cell]:
    """A cell for each group and each of `metrics`, or else each figure that some run has."""
    runs = {name: run for group in groups.values() for name, run in group.items()}
    check_comparable(runs, style)
    metrics = metrics or [m for m in NAMES if any(m in run.scores[style] for run in runs.values())]
    first, cells = next(iter(groups.values())), []
    for name, group in groups.items():
        tests = {}
        if group is not first and len(group) == len(first) == 1:
            tests = paired(*(run.per_caption[style] for run in (*first.values(), *group.values())))
        for metric in metrics:
            values, base = _values(group, style, metric), _values(first, style, metric)
            if isinstance(values, str):
                cells.append(Cell(style, name, len(group), metric, unavailable=values))
                continue
            cell = Cell(style, name, len(group), metric, fmean(values))
            own = [run.details[style]["intervals"].get(metric) for run in group.values()]
            if len(group) > 1:
                cell = replace(cell, deviation=stdev(values))
            elif own[0]:
                cell = replace(cell, low=own[0][0], high=own[0][1])
            if group is not first and not isinstance(base, str):
                cell = replace(cell, difference=fmean(values) - fmean(base))
                if tested := tests.get(metric) or _welch(base, values):
                    (low, high), p = tested
                    test = "paired" if metric in tests else "welch"
                    cell = replace(cell, difference_low=low, difference_high=high, p=p, test=test)
            cells.append(cell)
    return cells


def _values(group: Group, style: str, metric: str) -> list[float] | str:
    """The figure of each run, or why one of them lacks it."""
    values = []
    for run in group.values():
        value = run.scores[style].get(metric, "it was not in `evaluate.metrics`")
        if isinstance(value, str):
            return value.removeprefix(UNAVAILABLE)
        values.append(value)
    return values


def _welch(first: Sequence[float], second: Sequence[float]) -> tuple[Interval, float] | None:
    """Welch's t-test between seeds. It needs two on each side, and some spread."""
    if min(len(first), len(second)) < 2 or stdev(first) == stdev(second) == 0:
        return None
    from scipy.stats import t  # it takes a second to import

    errors = [(stdev(side) ** 2 / len(side), len(side) - 1) for side in (first, second)]
    variance = sum(error for error, _ in errors)
    freedom = variance**2 / sum(error**2 / count for error, count in errors)
    difference, distribution = fmean(second) - fmean(first), t(freedom, scale=variance**0.5)
    low, high = distribution.interval(CONFIDENCE / 100)
    p = 2 * float(distribution.sf(abs(difference)))
    return (difference + float(low), difference + float(high)), p


def check_comparable(runs: Mapping[str, Evaluation], style: str) -> None:
    """Refuses runs that were scored on different test sets, and warns if their judges differ."""
    first_name, first = next(iter(runs.items()))
    for name, run in runs.items():
        if style not in run.scores:
            known = ", ".join(list(run.scores)[:8]) + (", ..." if len(run.scores) > 8 else "")
            raise StylecapError(f"{name} has no style `{style}`; it has: {known}")
        ours, theirs = first.details[style], run.details[style]
        if ours["test_set"] != theirs["test_set"]:
            sizes = " and ".join(
                f"{len(r.per_caption[style].photos)} `{r.split}` captions" for r in (first, run)
            )
            same_styles = set(first.scores) == set(run.scores)
            advice = "" if same_styles else ". Name a style that both have with --style."
            raise StylecapError(
                f"{first_name} and {name} were not scored on the same test set: the photos or "
                f"references of `{style}` differ ({sizes}){advice}"
            )
        shared = [m for m in JUDGED if m in ours["human"] and m in theirs["human"]]
        if unlike := [m for m in shared if abs(ours["human"][m] - theirs["human"][m]) > 0.01]:
            log.warning(
                "%s and %s give the same human captions another %s: their judges differ",
                *(first_name, name, ", ".join(unlike)),
            )


# A run's captions, settings and code.


@dataclass(frozen=True)
class EvaluatedRun:
    """An evaluation with its captions and what made it. What is not known of a run is empty."""

    evaluation: Evaluation
    captions: Captions = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)  # by dotted key
    sections: frozenset[str] = frozenset()  # those of the settings that its stages read
    sources: Mapping[str, str] = field(default_factory=dict)  # their code's hashes, by path
    stale: str | None = None  # why the scores are not those of these settings, code or captions


def captions_folder(folder: Path) -> Path:
    """The pipeline keeps captions in a folder of their own, and others may lie by the scores."""
    return folder / CAPTIONS if (folder / CAPTIONS).is_dir() else folder


def caption_files(folder: Path, evaluation: Evaluation) -> dict[str, Path]:
    styles = (style for style in evaluation.scores if style != POOLED)
    return {style: folder / f"{style_stem(style)}.json" for style in styles}


def read_run_captions(folder: Path, evaluation: Evaluation) -> Captions:
    files = caption_files(captions_folder(folder), evaluation)
    return {style: read_result_file(path) for style, path in files.items() if path.is_file()}


def edited_styles(evaluation: Evaluation, captions: Captions) -> list[str]:
    """The styles whose captions are no longer the ones that were scored."""
    edited = []
    for style, texts in captions.items():
        photos, scored = (
            evaluation.per_caption[style].photos,
            evaluation.details[style].get("captions"),
        )
        whole = texts.keys() >= set(photos)
        if not whole or scored not in (None, captions_hash((p, texts[p]) for p in photos)):
            edited.append(style)
    return edited


def differing_keys(one: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    """The keys whose values differ, or that only one side has, such as a user's own loss weight."""
    return [k for k in {**one, **other} if k not in one or k not in other or one[k] != other[k]]


def differing_settings(runs: Mapping[str, EvaluatedRun]) -> Differences:
    """The settings that differ between runs, among those that some run's stages read."""
    known = {name: run for name, run in runs.items() if run.settings}
    first = next((run.settings for run in known.values()), {})
    keys = dict.fromkeys(k for run in known.values() for k in differing_keys(first, run.settings))
    return {
        key: {name: run.settings[key] for name, run in known.items() if key in run.settings}
        for key in keys
        if any(not run.sections or _within(key, run.sections) for run in known.values())
    }


def differing_code(runs: Mapping[str, EvaluatedRun]) -> Differences:
    """The files and folders that several runs used in different versions."""
    versions: Differences = {}
    for name, run in runs.items():
        for path, version in run.sources.items():
            versions.setdefault(path, {})[name] = version
    return {path: by_run for path, by_run in versions.items() if len(set(by_run.values())) > 1}


def _within(key: str, sections: Iterable[str]) -> bool:
    return any(f"{key}.".startswith(f"{section}.") for section in sections)


# How each photo's score changed from one run to another.


@dataclass(frozen=True)
class Change:
    """One photo's score and caption in each of two runs."""

    photo: str
    style: str
    metric: str
    first: float
    second: float
    gain: float  # above 0 where the second run is better
    first_caption: str
    second_caption: str


def changes_by_photo(
    runs: Mapping[str, EvaluatedRun], style: str = POOLED, metric: str | None = None
) -> list[Change]:
    """Each photo's change from the first of two runs to the second, the largest gain first.

    For `all`, each stylized caption has the score that it has within its own style.
    """
    check_comparable({name: run.evaluation for name, run in runs.items()}, style)
    first, second = runs.values()
    styles = [style]
    if style == POOLED:
        common = [s for s in first.evaluation.scores if s in second.evaluation.scores]
        styles = [s for s in common if s not in (POOLED, FACTUAL)] or [FACTUAL]
    for figure in [metric] if metric else PREFERRED:
        if scored := [s for s in styles if _both_have(first, second, s, figure)]:
            break
    else:
        raise StylecapError(f"{' and '.join(runs)} do not both have {metric or 'a score'} by photo")

    changes, sign = [], -1 if figure in LOWER_IS_BETTER else 1
    for one in scored:
        if lacking := [name for name, run in runs.items() if one not in run.captions]:
            raise StylecapError(f"{lacking[0]} has scores for `{one}`, but not the captions")
        before, after = (
            _scores(run.evaluation.per_caption[one], figure) for run in (first, second)
        )
        for photo in sorted(before.keys() & after.keys()):
            scores = before[photo], after[photo]
            gain = round(sign * (scores[1] - scores[0]), DECIMALS) or 0.0  # and not -0.0
            texts = (run.captions[one].get(photo, "") for run in (first, second))
            changes.append(Change(photo, one, figure, *scores, gain, *texts))
    return sorted(changes, key=lambda change: -change.gain)


def extremes(changes: Sequence[Change], count: int) -> tuple[list[Change], list[Change]]:
    """The photos that gained most and those that lost most, each with the largest change first."""
    better = [change for change in changes if change.gain > 0]
    worse = [change for change in reversed(changes) if change.gain < 0]
    return better[:count], worse[:count]


def _both_have(first: EvaluatedRun, second: EvaluatedRun, style: str, figure: str) -> bool:
    per_caption = (run.evaluation.per_caption[style] for run in (first, second))
    return all(METRIC_OF[figure] in measured.statistics for measured in per_caption)


def _scores(measured: CaptionStatistics, figure: str) -> dict[str, float]:
    metric = METRIC_OF[figure]
    values = figures(metric, measured.statistics[metric].astype(float))[figure]
    return dict(zip(measured.photos, values.round(DECIMALS).tolist(), strict=True))
