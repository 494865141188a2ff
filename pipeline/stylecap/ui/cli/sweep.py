"""`stylecap sweep`: a score against a setting, over DVC experiments, as in SACO's Figure 3."""

import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, NamedTuple

import typer

from stylecap import paths
from stylecap.errors import InputError, StylecapError

log = logging.getLogger(__name__)

SEED, SPLIT = "training.seed", "generate.split"
MEMCAP_KEYS = ("memcap", "generate.memcap", "decompose", "updown", "image_graphs", "parse")


class Trial(NamedTuple):
    settings: Mapping[str, Any]  # by dotted key
    scores: Mapping[str, Any]
    name: str = "an experiment"
    sources: Mapping[str, str] = {}  # the hashes of its code


class Point(NamedTuple):
    line: Any  # the value of --by
    value: Any
    score: float
    seeds: int


def sweep(
    key: Annotated[str, typer.Argument(help="The setting that was varied, such as saco.phi.")],
    by: Annotated[str | None, typer.Option(help="A second setting: a line for each value.")] = None,
    score: Annotated[str, typer.Option(help="A style and a metric.")] = "all.cider",
    method: Annotated[
        str | None,
        typer.Option(
            help="A folder under reports/.", show_default="memcap for its settings, else saco"
        ),
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw it into a PNG, SVG or PDF file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show a score against a setting, over the experiments of the current commit."""
    from stylecap.store.params import load_params
    from stylecap.ui.cli.overlay import leaves

    base = dict(leaves(load_params().model_dump()))
    method = method or ("memcap" if key.startswith(MEMCAP_KEYS) else "saco")
    trials = list(_trials(method))
    for name in filter(None, (key, by)):
        if name not in base and not any(name in trial.settings for trial in trials):
            raise InputError(paths.PARAMS, f"`{name}` is not a setting, here or in an experiment")
    split, points = sweep_points(trials, base, key, by, score)
    if plot:
        _draw(points, key, by, f"{method}: {score} ({split})", plot)
    rows = [
        ({by: point.line} if by else {})
        | {key: point.value, score: point.score, "seeds": point.seeds}
        for point in points
    ]
    if as_json:
        print(json.dumps({"split": split, "points": rows}))
        return
    print(*rows[0], "split", sep="\t")
    for row in rows:
        print(*(row | {score: f"{row[score]:.2f}"}).values(), split, sep="\t")


def sweep_points(
    trials: Iterable[Trial], base: Mapping[str, Any], key: str, by: str | None, score: str
) -> tuple[str, list[Point]]:
    """Averages over seeds the trials that differ from `base` only in `key` and `by`.

    It uses the validation split if any trial has it, and returns the split with the points.
    """
    trials = [trial for trial in trials if _differs_only_in({key, by, SEED, SPLIT}, trial, base)]
    if not trials:
        raise StylecapError(
            f"no finished experiment differs from params.yaml in `{key}` alone: "
            "docs/experiments.md shows how to queue a sweep"
        )
    split = "val" if any(trial.settings[SPLIT] == "val" for trial in trials) else "test"
    trials = [trial for trial in trials if trial.settings[SPLIT] == split]
    _warn_of_other_code(trials)
    found: dict[str, dict[int, set[float]]] = {}  # JSON, since a list cannot be a key
    for settings, scores, name, _ in trials:
        if not isinstance(scores.get(score), int | float):
            raise StylecapError(f"{name} has no score `{score}`: see its metrics.json")
        place = json.dumps([settings.get(by) if by else None, settings.get(key)])
        found.setdefault(place, {}).setdefault(settings[SEED], set()).add(scores[score])
    points = [
        Point._make([*json.loads(place), fmean(map(fmean, by_seed.values())), len(by_seed)])
        for place, by_seed in found.items()
    ]
    return split, sorted(points, key=lambda point: (_rank(point.line), _rank(point.value)))


def _differs_only_in(varied: set[str | None], trial: Trial, base: Mapping[str, Any]) -> bool:
    from stylecap.eval.compare import differing_keys

    if others := [key for key in differing_keys(base, trial.settings) if key not in varied]:
        log.info("%s is left out: it also differs in %s", trial.name, ", ".join(others[:3]))
    return not others


def _warn_of_other_code(trials: Sequence[Trial]) -> None:
    first = trials[0]
    for trial in trials:
        if changed := [p for p, own in trial.sources.items() if first.sources.get(p, own) != own]:
            log.warning("%s and %s ran different code: %s", first.name, trial.name, changed[0])


def _rank(value: Any) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (0, str(value))


def _trials(method: str) -> Iterator[Trial]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    from stylecap.progress import track
    from stylecap.ui.cli.overlay import leaves
    from stylecap.ui.cli.runs import NotEvaluatedError, load_revision

    try:
        with Repo() as repo:
            names = [name for found in repo.experiments.ls().values() for name, _ in found]
    except DvcException as error:
        raise StylecapError(f"DVC cannot read the experiments: {error}") from error
    for name in track(names, "reading experiments", "experiments"):
        try:
            run = load_revision(name, method)
        except NotEvaluatedError:
            log.warning("%s is left out: it has no scores in reports/%s", name, method)
            continue
        if run.stale:
            log.warning("%s is left out, since its scores are stale: %s", name, run.stale)
        else:
            yield Trial(run.settings, dict(leaves(run.evaluation.scores)), name, run.sources)


def _draw(points: Sequence[Point], key: str, by: str | None, label: str, path: Path) -> None:
    from matplotlib.figure import Figure

    from stylecap.store.files import atomic

    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(path, "a plot's name must end in .png, .svg or .pdf")
    figure = Figure(figsize=(5, 3.5), layout="constrained")
    axes = figure.subplots()
    numeric = all(type(point.value) in (int, float) for point in points)
    for line in dict.fromkeys(str(point.line) for point in points):
        own = [point for point in points if str(point.line) == line]
        values = [point.value if numeric else str(point.value) for point in own]
        axes.plot(values, [point.score for point in own], "o-", label=f"{by} = {line}")
    axes.set(xlabel=key, ylabel=label)
    axes.grid(alpha=0.3)
    if by:
        axes.legend()
    with atomic(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)
