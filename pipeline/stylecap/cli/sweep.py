"""`stylecap sweep`: a score against a setting, over DVC experiments, as in SACO's Figure 3."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, NamedTuple

import typer

from stylecap.errors import InputError, StylecapError

SEED, SPLIT = "training.seed", "generate.split"
MEMCAPS = ("memcap", "generate.memcap", "decompose", "updown", "image_graphs", "parse")


class Trial(NamedTuple):
    settings: Mapping[str, Any]  # by dotted key
    scores: Mapping[str, Any]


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
    from stylecap.cli.overlay import leaves
    from stylecap.cli.params import PARAMS, load_params

    base = dict(leaves(load_params().model_dump()))
    for name in filter(None, (key, by)):
        if name not in base:
            raise InputError(PARAMS, f"`{name}` is not a setting")
    method = method or ("memcap" if key.startswith(MEMCAPS) else "saco")
    split, points = sweep_points(_trials(method), base, key, by, score)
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
    """The split and the points of the trials that differ from `base` in nothing else."""
    fixed = base.keys() - {key, by, SEED, SPLIT}
    trials = [trial for trial in trials if all(trial.settings.get(k) == base[k] for k in fixed)]
    if not trials:
        raise StylecapError(
            f"no finished experiment differs from params.yaml in `{key}` alone: "
            "docs/experiments.md shows how to queue a sweep"
        )
    split = "val" if any(trial.settings[SPLIT] == "val" for trial in trials) else "test"
    found: dict[str, dict[int, float]] = {}  # JSON, since a list cannot be a key
    for settings, scores in (trial for trial in trials if trial.settings[SPLIT] == split):
        if not isinstance(scores.get(score), int | float):
            raise StylecapError(f"an experiment has no score `{score}`: see `dvc metrics show`")
        place = json.dumps([settings[by] if by else None, settings[key]])
        found.setdefault(place, {})[settings[SEED]] = scores[score]
    points = [
        Point._make([*json.loads(place), fmean(by_seed.values()), len(by_seed)])
        for place, by_seed in found.items()
    ]
    return split, sorted(points, key=lambda point: (_rank(point.line), _rank(point.value)))


def _rank(value: Any) -> tuple[float, str]:
    return (value, "") if isinstance(value, int | float) else (0, str(value))


def _trials(method: str) -> Iterator[Trial]:
    import dvc.api
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    from stylecap.cli.overlay import leaves
    from stylecap.cli.params import PARAMS, check_params
    from stylecap.progress import track

    try:
        with Repo() as repo:
            names = [name for found in repo.experiments.ls().values() for name, _ in found]
        for name in track(names, "reading experiments", "experiments"):
            try:
                scores = dvc.api.DVCFileSystem(rev=name).read_text(f"reports/{method}/metrics.json")
            except FileNotFoundError:  # it stopped before the scores, or they have left the cache
                continue
            # Checked as params.yaml is, so that both have the defaults of keys that they leave out.
            params = check_params(dvc.api.params_show(str(PARAMS), rev=name), Path(name) / PARAMS)
            yield Trial(dict(leaves(params.model_dump())), dict(leaves(json.loads(scores))))
    except DvcException as error:
        raise StylecapError(f"DVC cannot read the experiments: {error}") from error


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
