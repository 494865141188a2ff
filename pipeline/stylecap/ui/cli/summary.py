"""What `make repro` ends with: the scores, where things are, and what to type next."""

import shlex
import textwrap
from collections.abc import Iterator, Mapping

from rich.console import Console
from rich.table import Table

from stylecap import paths
from stylecap.console import plain_errors
from stylecap.eval.results import Evaluation
from stylecap.eval.statistics import CONFIDENCE
from stylecap.store.manifest import POOLED
from stylecap.store.params import load_params

WIDTH = 80
MOST_ROWS = 12  # with more styles, only the pooled row is shown
COLUMNS = (
    "own_style",
    "sense",
    "relevance",
    "cider",
    "bleu4",
    "cls",
    "repeats",
    "words",
    "pet_word",
)

GUIDE = """
own_style: their own style comes first. cls: stylized rather than factual.
docs/experiments.md defines every score.

Where things are
  reports/index.html           the report: open it in a browser
  reports/<method>/captions/   the captions, one file for each style
  reports/<method>/            metrics.json: every score; details.json: intervals
  models/<method>/             the trained models
  data/                        photos, features, tags and the other cached artifacts

What to type next
  source .venv/bin/activate
  stylecap caption {photo} --style {style}
  stylecap caption YOUR_PHOTO.jpg --voice noir
  stylecap inspect
  dvc exp run -n trial -S {setting}
  dvc exp show --only-changed --drop 'Created|.*/'
  stylecap use cpu --data YOUR_FOLDER && dvc repro     (docs/data.md explains)"""


def main() -> None:
    params, console = load_params(), _console()
    methods = params.methods
    human: dict[str, Mapping[str, float | str]] = {}
    for method in (*methods.saco, *methods.memcap, *methods.baselines):
        run = Evaluation.load(paths.results(method))
        console.print()
        print_scores(paths.results(method).relative_to(paths.REPORTS).as_posix(), run)
        human |= {style: row["human"] for style, row in run.details.items() if row["human"]}
    if human:
        console.print("\nthe human references")
        console.print(_table(dict(sorted(human.items(), key=lambda row: row[0] == POOLED))))
    styles = [style for style in run.scores if style != POOLED]
    setting = "saco.alpha=0.5" if methods.saco else "training.seed=1"
    photo = paths.DEMO / "images" if params.data.sources == ["demo"] else "YOUR_PHOTO.jpg"
    print(GUIDE.format(photo=photo, style=shlex.quote(styles[-1]), setting=setting))


def print_scores(name: str, run: Evaluation) -> None:
    for part in (f"{name}, {run.split} photos", _table(run.scores), *_notes(run)):
        _console().print(part)


def _console() -> Console:
    return Console(markup=False, highlight=False, width=WIDTH)


def _table(rows: Mapping[str, Mapping[str, float | str]]) -> Table:
    shown = [name for name in COLUMNS if any(name in row for row in rows.values())]
    table = Table(box=None, padding=(0, 0, 0, 1))
    table.add_column("style", no_wrap=True, max_width=10)
    for name in shown:
        table.add_column(name, justify="right", no_wrap=True)
    for style, row in rows.items():
        if style == POOLED or len(rows) <= MOST_ROWS:
            values = (row.get(name, "") for name in shown)
            table.add_row(style, *("n/a" if isinstance(v, str) else f"{v:.1f}" for v in values))
    return table


def _notes(run: Evaluation) -> Iterator[str]:
    if interval := run.details[POOLED]["intervals"].get("cider"):
        yield f" {CONFIDENCE}% interval of the pooled cider: {interval[0]:.1f} to {interval[1]:.1f}"
    lacking: dict[str, dict[str, None]] = {}
    for row in run.scores.values():
        for name, value in row.items():
            if isinstance(value, str):
                lacking.setdefault(value, {})[name] = None
    for reason, names in lacking.items():
        yield from textwrap.wrap(f" {', '.join(names)} {reason}", WIDTH, subsequent_indent="   ")


if __name__ == "__main__":
    with plain_errors():
        main()
