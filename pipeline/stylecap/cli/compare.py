"""`stylecap compare`: runs, or groups of seeds, on one test set."""

import json
import logging
from collections.abc import Mapping
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stylecap.cli.console import printable_lines
from stylecap.cli.score import chosen_metrics
from stylecap.errors import StylecapError

if TYPE_CHECKING:
    from stylecap.metrics.evaluation import Evaluation

log = logging.getLogger(__name__)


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
) -> None:
    """Show scores with their uncertainty, and test each run or group against the first."""
    from stylecap.cli import compare_tables as tables
    from stylecap.cli.runs import load_run
    from stylecap.metrics import comparison
    from stylecap.store.manifest import POOLED

    if as_json + as_csv + as_latex > 1:
        raise StylecapError("choose one of --json, --csv and --latex")
    wanted = [] if metrics is None else chosen_metrics(metrics, comparison.NAMES)
    named = [_named(row) for row in rows]
    groups = {name: {run: load_run(run) for run in runs} for name, runs in named}
    if len(groups) < len(named):
        raise StylecapError("two rows have the same name: put NAME= in front of one")
    styles = dict.fromkeys(style or [POOLED])
    cells = [cell for one in styles for cell in comparison.compare(groups, one, wanted)]
    _warn_of_twins({run: found for group in groups.values() for run, found in group.items()})
    if as_json:
        print(json.dumps(list(map(asdict, cells))))
    else:
        table = tables.as_csv if as_csv else tables.as_latex if as_latex else tables.as_text
        print(printable_lines(table(cells)))


def _warn_of_twins(runs: Mapping[str, "Evaluation"]) -> None:
    """A revision stands for its SACO, which an experiment on another model leaves as it was."""
    for (one, first), (other, second) in combinations(runs.items(), 2):
        if first.scores == second.scores:
            log.warning(
                "%s and %s have the very same scores. A revision stands for its SACO: for another "
                "model write REVISION:memcap, or REVISION:baselines/updown.",
                *(one, other),
            )
            return


def _named(row: str) -> tuple[str, list[str]]:
    """A row's name and runs. A folder that exists is taken as it is, whatever its name holds."""
    if row and Path(row).exists():
        return row, [row]
    name, _, listed = row.rpartition("=")
    runs = listed.split(",")
    if not all(runs) or len(set(runs)) < len(runs):
        raise StylecapError(f"`{row}`: expected different runs, with a comma between each two")
    return name or listed, runs
