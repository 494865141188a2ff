"""Writes the tables of docs/results.md and the README from the files in benchmarks/results/.

    python -m benchmarks.results_page

A table stands between `<!-- table: NAME -->` and `<!-- end -->`, and the text around it is left
alone. Each function below yields a table's heading and then its rows.
"""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.claims.studies import read_studies
from benchmarks.claims.tables import claims
from stylecap.eval.results import Evaluation
from stylecap.store.files import read_json, write_text
from stylecap.store.params import load_params
from stylecap.ui.report.columns import tuned_against
from stylecap.ui.report.page import published

HERE = Path(__file__).parent
PAGES = [HERE.parent / "docs/results.md", HERE.parent / "README.md"]
BLOCK = re.compile(r"(<!-- table: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)

STYLES = ("humorous", "romantic")
TITLES: dict[str, str] = tomllib.loads((HERE / "results.toml").read_text())["rows"]
# The rows of one sheet were read together, so only they can be compared.
SHEETS = [(f"flickrstyle-{name}-best", f"flickrstyle-{name}-cider") for name in ("saco", "memcap")]
QUESTIONS = ("sense", "true", "style")

Table = Iterator[Sequence[str]]


def headline(results: Path) -> Table:
    yield "Model", "Good captions", "Human captions on the same sheet", "CIDEr, humorous / romantic"
    for row in (row for sheet in SHEETS for row in sheet):
        sums, scores = (read_json(results / row / f"{n}.json") for n in ("reading", "metrics"))
        cider = _pair(scores, "cider") + _dagger(results / row, "cider")
        yield TITLES[row], f"{sums['ours']['good']}%", f"{sums['human']['good']}%", cider


def reading(results: Path) -> Table:
    yield "Captions", "Good", "Sense", "True", "In style"
    for sheet in SHEETS:
        sums = {row: read_json(results / row / "reading.json") for row in sheet}
        for row in sheet:
            yield TITLES[row], *_shares(sums[row]["ours"])
        yield "*Human, on that sheet*", *_shares(sums[sheet[0]]["human"])


def examples(results: Path) -> Table:
    """SACO's captions of the first test photos by name, so that nobody picks them."""
    yield [style.capitalize() for style in STYLES]
    columns = (read_json(results / SHEETS[0][0] / f"{style}.json") for style in STYLES)
    ordered = (sorted(column, key=lambda entry: entry["image_id"])[:3] for column in columns)
    for entries in zip(*ordered, strict=True):
        yield [entry["caption"] for entry in entries]


def scores(results: Path) -> Table:
    yield "Model", "CIDEr, humorous", "CIDEr, romantic", "`cls_bert`", "`endings`"
    for row, title in TITLES.items():
        folder = results / row
        run = Evaluation.load(folder)
        figures, details = run.scores, run.details
        ciders = (
            _with_interval(figures[style]["cider"], *details[style]["intervals"]["cider"])
            for style in STYLES
        )
        link = f"[{title}](../benchmarks/results/{row}){_dagger(folder, 'cider')}"
        endings = _pair(figures, "endings") + _dagger(folder, "endings")
        yield link, *ciders, _pair(figures, "cls_bert"), endings
    details = Evaluation.load(results / "flickrstyle-saco-cpu").details
    human = {style: details[style]["human"] for style in STYLES}
    yield "*Human*", "", "", _pair(human, "cls_bert"), _pair(human, "endings")
    for paper, theirs in published()["flickrstyle"].items():
        quoted = (f"{theirs[style]['cider']:.1f}" for style in STYLES)
        yield f"*{paper}*", *quoted, _pair(theirs, "cls_bert"), ""


def runs(results: Path) -> Table:
    yield "Model", "Minutes", "Hardware"
    for method in ("saco", "memcap"):
        for row in (f"flickrstyle-{method}-{size}" for size in ("best", "cider", "cpu")):
            run = read_json(results / row / "run.json")
            yield TITLES[row], f"{run['minutes']:g}", run["hardware"]


def voices(results: Path) -> Table:
    sums, labels = (read_json(results / f"voices/{name}.json") for name in ("reading", "labels"))
    yield "Captions", "Good", "Sense", "True", "In voice"
    yield "stylecap", *_shares(sums["ours"])
    yield "baseline", *_shares(sums["baseline"])
    ours = [label for label in labels if label["system"] == "ours"]
    for voice in sorted({label["voice"] for label in ours}):
        own = (label for label in ours if label["voice"] == voice)
        marks = [(label["sense"], label["true"], label["in_style"]) for label in own]
        columns = [all(mark) for mark in marks], *zip(*marks, strict=True)
        yield f"stylecap, {voice}", *(f"{100 * fmean(column):.0f}" for column in columns)


def senticap(results: Path) -> Table:
    yield "Captions", "CIDEr", "`cls_bert`", "`relevance`"
    for name, row in read_json(results / "senticap-voice/metrics.json")["systems"].items():
        yield name, *(f"{row[key]:.1f}" for key in ("cider", "cls_bert", "relevance"))


def chinese(results: Path) -> Table:
    found = read_json(results / "flickr8k-cn-cpu/metrics.json")
    yield "BLEU-4", "ROUGE-L", "CIDEr", "CIDEr of copying"
    figures = [found["factual"][key] for key in ("bleu4", "rouge_l", "cider")]
    yield [f"{figure:.1f}" for figure in (*figures, found["nearest_cider"])]


def speed(results: Path) -> Table:
    yield "Name", "Work", "Baseline", "Our time", "Speed-up", "Hardware"
    for name, row in read_json(results / "speed.json").items():
        seconds = f"{float(format(row['ours_seconds'], '.3g')):,g} s"
        spread = f"{min(row['ratios']):.1f} to {max(row['ratios']):.1f}"
        spread = spread if len(row["ratios"]) > 1 else "one turn"
        ratio = f"**{row['ratio']:.1f}x** <sub>{spread}</sub>"
        yield f"`{name}`", row["work"], row["against"], seconds, ratio, _chip(row["hardware"])


def cold_start(results: Path) -> Table:
    yield "Model", "One photo", "Its peak memory", "A folder, for each photo", "Its peak memory"
    found = read_json(results / "cold_start.json")
    for name, title in (("voice", "A bundled voice"), ("saco_best", "SACO, `best`")):
        runs = found[name]["one_photo"], found[name]["folder"]
        cells = ((f"{r['seconds_a_photo']:.1f} s", f"{r['peak_mb'] / 1000:.1f} GB") for r in runs)
        yield title, *(cell for pair in cells for cell in pair)


def scale(results: Path) -> Table:
    yield "Stage", "CPU seconds", "Peak MB"
    for stage, size in read_json(results / "scale.json")["full"].items():
        yield stage, f"{size['seconds']:,.0f}", f"{size['mb']:,}"


def _shares(sums: Mapping[str, Any]) -> list[str]:
    """A blind reading's share of good captions with its interval, and each question's share."""
    good = "**{}** <sub>{} to {}</sub>".format(sums["good"], *sums["interval"])
    return [good, *(str(sums[question]) for question in QUESTIONS)]


def _with_interval(score: float | str, low: float, high: float) -> str:
    return f"{float(score):.1f} <sub>{low:.1f} to {high:.1f}</sub>"


def _pair(figures: Mapping[str, Any], name: str) -> str:
    return " / ".join(f"{figures[style][name]:.1f}" for style in STYLES if name in figures[style])


def _dagger(row: Path, score: str) -> str:
    """Marks a score that the row's model was rewarded on or ranked by, as the report does."""
    model = row.name.split("-")[1]
    return " †" * (score in tuned_against(model, load_params(row / "params.yaml").model_dump()))


def _chip(hardware: str) -> str:
    """Shortens `2 core(s) of an Intel(R) Xeon(R) Processor @ 2.60GHz` to `Intel Xeon, 2 cores`."""
    if not (found := re.match(r"(\d+) core\S* of an? (\w+)\S* (\w+)", hardware)):
        return hardware
    cores, maker, family = found.groups()
    return f"{maker} {family}, {cores} core{'s' * (cores != '1')}"


def fill(page: str, results: Path) -> str:
    """The page, with each of its tables written afresh."""
    quality = headline, reading, examples, scores, voices, senticap, chinese
    cost = runs, speed, cold_start, scale
    tables: dict[str, Callable[[Path], Table]] = {t.__name__: t for t in quality + cost}
    tables |= {f"{name} claims": partial(claims, name, s) for name, s in read_studies().items()}

    def written(block: re.Match[str]) -> str:
        heading, *rows = tables[block[2]](results)
        lines = (f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))
        return block[1] + "".join(lines) + block[3]

    return BLOCK.sub(written, page)


def main() -> None:
    for page in PAGES:
        write_text(page, fill(page.read_text(), HERE / "results"))


if __name__ == "__main__":
    main()
