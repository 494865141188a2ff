"""`stylecap compare`: compares runs, or groups of seeds, on one test set."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import chain, combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stylecap import paths
from stylecap.console import printable_lines
from stylecap.errors import StylecapError
from stylecap.ui.cli.evaluate import chosen_metrics

if TYPE_CHECKING:
    from stylecap.eval.compare import Differences, EvaluatedRun
    from stylecap.eval.results import Evaluation

log = logging.getLogger(__name__)

TOP, TOP_ON_A_PAGE = 10, 8  # photos that gained most, and as many that lost most


def compare(
    rows: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN...",
            help="A folder such as reports/saco, or a DVC experiment or git revision, as REVISION "
            "(for SACO) or REVISION:MODEL. Join the runs of several seeds with commas, and put "
            "NAME= in front to name a row.",
        ),
    ],
    style: Annotated[
        list[str] | None, typer.Option(help="May be repeated.", show_default="all: pooled")
    ] = None,
    metrics: Annotated[
        str | None, typer.Option(help="Such as bleu4,cider,cls.", show_default="every figure")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_latex: Annotated[bool, typer.Option("--latex", help="Print a LaTeX table.")] = False,
    by_photo: Annotated[
        bool,
        typer.Option("--by-photo", help="Show the photos that gained and lost most, of two runs."),
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(min=1, help="How many of each.", show_default=f"{TOP}; in JSON and CSV, all"),
    ] = None,
    allow_stale: Annotated[
        bool,
        typer.Option("--allow-stale", help="Accept scores that a later change has outdated."),
    ] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page, with the photos.")
    ] = None,
) -> None:
    """Show what differs between runs and their scores, and test each against the first."""
    from stylecap.eval import compare as comparison
    from stylecap.store.manifest import POOLED
    from stylecap.ui.cli import compare_tables as tables
    from stylecap.ui.cli.runs import load_run

    if as_json + as_csv + as_latex > 1:
        raise StylecapError("choose one of --json, --csv and --latex")
    known = list(comparison.METRIC_OF) if by_photo else comparison.NAMES
    wanted = [] if metrics is None else chosen_metrics(metrics, known)
    named = dict(map(_parse_row, rows))
    if len(named) < len(rows):
        raise StylecapError("two rows have the same name: put NAME= in front of one")
    if by_photo and (list(map(len, named.values())) != [1, 1] or len(wanted) > 1 or as_latex):
        raise StylecapError("--by-photo takes two single runs, at most one metric, and no --latex")
    if top and not (by_photo or html):
        raise StylecapError("--top serves only --by-photo and --html")

    names = dict.fromkeys(name for group in named.values() for name in group)
    runs = {name: load_run(name, with_captions=by_photo or bool(html)) for name in names}
    _refuse_stale(runs, allow_stale)
    _warn_of_mixed_groups(named, runs)
    differences = comparison.differing_settings(runs) | comparison.differing_code(runs)
    styles = dict.fromkeys(style or [POOLED])
    records: Sequence[Any]
    if by_photo:
        pair = {row: runs[name] for row, (name,) in named.items()}
        found = {one: comparison.changes_by_photo(pair, one, *wanted) for one in styles}
        first, second = pair
        blocks = (tables.photos_as_text(first, second, c, top or TOP) for c in found.values())
        text = "\n\n".join(blocks)
        kept = (chain(*comparison.extremes(c, top)) if top else c for c in found.values())
        records = list(chain.from_iterable(kept))
        objects = list(map(asdict, records))
    else:
        groups = {row: {n: runs[n].evaluation for n in group} for row, group in named.items()}
        records = [cell for one in styles for cell in comparison.compare(groups, one, wanted)]
        text = (tables.as_latex if as_latex else tables.as_text)(records)
        own = {row: _of_runs(differences, group) for row, group in named.items()}
        objects = [asdict(cell) | {"settings": own[cell.name]} for cell in records]
    _warn_of_equal_scores({name: run.evaluation for name, run in runs.items()})
    if html:
        _write_page(html, named, runs, list(styles), wanted, top)

    about = tables.differences_as_text(differences, named, runs)
    if about and (as_csv or as_latex or (as_json and by_photo)):
        log.info("%s", about)
    if as_json:
        print(json.dumps(objects))
    elif as_csv:
        print(printable_lines(tables.as_csv(records)))
    else:
        print(printable_lines(f"{about}\n\n{text}" if about and not as_latex else text))


def _refuse_stale(runs: Mapping[str, "EvaluatedRun"], allowed: bool) -> None:
    for name, run in runs.items():
        if run.stale and allowed:
            log.warning("the scores of %s are stale: %s", name, run.stale)
        elif run.stale:
            command = "dvc repro" if Path(name).exists() else "dvc exp run"
            advice = f"Run `{command}` to its end" if run.sections else "Score them again"
            raise StylecapError(
                f"the scores of {name} are stale: {run.stale}. "
                f"{advice}, or add --allow-stale to see the earlier scores."
            )


def _warn_of_mixed_groups(
    named: Mapping[str, Sequence[str]], runs: Mapping[str, "EvaluatedRun"]
) -> None:
    from stylecap.eval.compare import SEED, differing_code, differing_settings

    for row, names in named.items():
        group = {name: runs[name] for name in names}
        if keys := [k for k in differing_settings(group) | differing_code(group) if k != SEED]:
            log.warning("the runs of %s differ in more than their seed: %s", row, ", ".join(keys))


def _of_runs(differences: "Differences", names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Returns these runs' values of the settings that differ, by run and then by key."""
    return {
        name: {key: values[name] for key, values in differences.items() if name in values}
        for name in names
    }


def _warn_of_equal_scores(runs: Mapping[str, "Evaluation"]) -> None:
    """Equal scores usually mean that the experiments changed another model than SACO."""
    for (one, first), (other, second) in combinations(runs.items(), 2):
        if first.scores == second.scores:
            log.warning(
                "%s and %s have the very same scores. A revision stands for its SACO: for another "
                "model write REVISION:memcap, or REVISION:baselines/updown.",
                *(one, other),
            )
            return


def _parse_row(row: str) -> tuple[str, list[str]]:
    """Splits NAME=RUN,RUN. A folder that exists is one run, whatever its name holds."""
    if row and Path(row).exists():
        return row, [row]
    name, _, listed = row.rpartition("=")
    runs = listed.split(",")
    if not all(runs) or len(set(runs)) < len(runs):
        raise StylecapError(f"`{row}`: expected different runs, with a comma between each two")
    return name or listed, runs


def _write_page(
    path: Path,
    named: Mapping[str, Sequence[str]],
    runs: Mapping[str, "EvaluatedRun"],
    styles: Sequence[str],
    metrics: Sequence[str],
    top: int | None,
) -> None:
    """Writes the page of `--html`. The first per-caption metric in `metrics` picks its photos."""
    from stylecap.eval.compare import METRIC_OF
    from stylecap.store.manifest import read_photos
    from stylecap.store.params import load_params
    from stylecap.ui.report.experiments import write_experiments

    if len(styles) > 1:
        raise StylecapError("--html takes one --style at most: without any, it shows every style")
    files = {}
    if paths.PHOTOS.is_file() and paths.PARAMS.is_file():
        root = Path(load_params().data.root)
        files = {photo.id: root / photo.path for photo in read_photos(paths.PHOTOS)}
    else:
        log.warning(
            "there is no %s here, so the page names its photos and shows none", paths.PHOTOS
        )
    rows = {row: {name: runs[name] for name in names} for row, names in named.items()}
    metric = next((name for name in metrics if name in METRIC_OF), None)
    write_experiments(path, rows, styles[0], metric, top or TOP_ON_A_PAGE, files)
    log.info("Wrote %s", path)
