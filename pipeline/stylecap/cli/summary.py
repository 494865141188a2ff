"""What `make repro` ends with: the scores, where things are, and what to type next."""

from pathlib import Path

from rich.console import Console
from rich.table import Table

from stylecap.cli.console import speaking_plainly
from stylecap.cli.params import load_params
from stylecap.store.files import read_json

GUIDE = """
Where things are
  reports/<method>/captions/   the captions, one file for each style
  reports/<method>/            metrics.json: the scores above
  models/<method>/             the trained models
  data/                        photos, features, tags and the other cached artifacts

What to type next
  source .venv/bin/activate
  stylecap caption YOUR_PHOTO.jpg --style {style}
  dvc exp run -S saco.alpha=0.3
  dvc exp show --only-changed
  stylecap use cpu --data YOUR_FOLDER && dvc repro     (docs/data.md explains)"""


def main() -> None:
    params, console = load_params(), Console(markup=False, highlight=False)
    for method in params.methods.saco + params.methods.memcap:
        scores = read_json(Path("reports", method, "metrics.json"))
        columns = list(dict.fromkeys(name for row in scores.values() for name in row))
        shown = [name for name in columns if name not in ("bleu2", "bleu3")]
        table = Table("style", *shown, title=f"{method}, {params.generate.split} photos", box=None)
        for style, row in scores.items():
            table.add_row(style, *(f"{round(row[n], 1):g}" if n in row else "-" for n in shown))
        console.print()
        console.print(table)
    styles = [style for style in scores if style != "all"]
    print(GUIDE.format(style=styles[-1]))


if __name__ == "__main__":
    with speaking_plainly():
        main()
