"""Writes the tables of the docs and the README from benchmarks/results/.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`; the text around it is left alone.
"""

import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.claims.tables import tables as studies
from benchmarks.other_tables import TABLES, Lines, good
from stylecap.eval.results import Evaluation
from stylecap.store.files import read_json, write_text
from stylecap.ui.report.page import published

HERE = Path(__file__).parent
NAMES: tuple[str, ...] = "docs/results.md", "README.md", "docs/performance.md", "docs/chinese.md"
NAMES += "docs/voice.md", "docs/voice-lstm.md", "docs/claims.md"
PAGES = [HERE.parent / name for name in NAMES]
BLOCK = re.compile(r"(<!-- table: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)

STYLES = ("humorous", "romantic")
SCORES = {
    "bleu1": "BLEU-1",
    "bleu3": "BLEU-3",
    "meteor": "METEOR",
    "cider": "CIDEr",
    "cls": "`cls`",
    "cls_bert": "`cls_bert`",
    "ppl": "`ppl`",
}
VARIETY = ("oov", "distinct", "copies", "endings", "top_ending")
SHEETS = [(f"flickrstyle-{name}-best", f"flickrstyle-{name}-cider") for name in ("saco", "memcap")]
HEADLINE = {
    f"flickrstyle-{method.lower()}-{size}": f"{method}'s Table 2"
    for method in ("SACO", "MemCap")
    for size in ("best", "cider", "cpu")
}
QUALITY = ("own_style", "sense", "relevance", "repeats", "words", "pet_word")


class Results:
    def __init__(self, folder: Path) -> None:
        plan = tomllib.loads((HERE / "results.toml").read_text())
        self.titles = plan["rows"]
        self.papers = published()["flickrstyle"]
        self.folder = folder
        self.runs = {row: Evaluation.load(folder / row) for row in self.titles}
        self.records = {row: read_json(folder / row / "run.json") for row in self.titles}
        self.shared = self.runs["flickrstyle-saco-cpu"].details  # the test set and its judges

    def fill(self, page: str) -> str:
        tables: dict[str, Callable[[], Lines]] = {
            "headline": self.headline,
            "reading": self.reading,
            "quality": self.quality,
            "judges": self.judges,
            "runs": self.costs,
            **{name: partial(table, self.folder) for name, table in (TABLES | studies()).items()},
            **{f"{style} scores": partial(self.scores, style) for style in STYLES},
            **{f"{style} variety": partial(self.variety, style) for style in STYLES},
        }
        return BLOCK.sub(lambda found: found[1] + _markdown(tables[found[2]]()) + found[3], page)

    def reading(self) -> Lines:
        yield "Share of the captions", "Good", "Sense", "True", "In style"
        for sheet in SHEETS:  # the rows of one were read together
            sums = {row: read_json(self.folder / row / "reading.json") for row in sheet}
            rows = {self.titles[row]: sums[row]["ours"] for row in sheet}
            rows["*The human references, on that sheet*"] = sums[sheet[0]]["human"]
            for title, own in rows.items():
                yield title, good(own), *(str(own[key]) for key in ("sense", "true", "style"))

    def quality(self) -> Lines:
        yield "Humorous / romantic", *(f"`{name}`" for name in QUALITY)
        rows: dict[str, Any] = {self.titles[row]: self.runs[row].scores for row, *_ in SHEETS}
        details = self.runs[SHEETS[0][0]].details
        rows["*The human references*"] = {style: details[style]["human"] for style in STYLES}
        for title, of in rows.items():
            yield title, *(_pair(of, name) if name in of[STYLES[0]] else "" for name in QUALITY)

    def headline(self) -> Lines:
        yield "Humorous / romantic", "CIDEr", "The paper's CIDEr"
        for row, paper in HEADLINE.items():
            ours, theirs = self.runs[row].scores, self.papers[paper]
            yield self.titles[row], _pair(ours, "cider"), _pair(theirs, "cider")

    def scores(self, style: str) -> Lines:
        yield "", *SCORES.values()
        for row, run in self.runs.items():
            scores, intervals = run.scores[style], run.details[style]["intervals"]
            cells = (f"{_number(scores[n])} <sub>{_span(intervals[n])}</sub>" for n in SCORES)
            yield self.titles[row], *cells
        yield "*The human references*", *_numbers(self.shared[style]["human"], SCORES)
        for paper, figures in self.papers.items():
            yield f"*{paper}*", *_numbers(figures[style], SCORES)

    def variety(self, style: str) -> Lines:
        yield "", "Own style, by `cls`", *(f"`{name}`" for name in VARIETY), "That ending"
        for row, run in self.runs.items():
            details = run.details[style]
            own = _number(details["judges"]["cls"]["confusion"][style])
            figures = _numbers(run.scores[style], VARIETY)
            yield self.titles[row], own, *figures, details["commonest_ending"]
        own = _number(self.shared[style]["judges"]["cls"]["human_confusion"][style])
        yield "*The human references*", own, *_numbers(self.shared[style]["human"], VARIETY), ""

    def judges(self) -> Lines:
        yield "Accuracy on human test captions", *STYLES
        for name in ("cls", "cls_bert"):
            found = (self.shared[style]["judges"][name]["accuracy"] for style in STYLES)
            yield SCORES[name], *map(_number, found)

    def costs(self) -> Lines:
        yield "", "Folder", "Minutes", "Hardware"
        for row, record in self.records.items():
            folder = f"[`{row}`](../benchmarks/results/{row})"
            yield self.titles[row], folder, f"{record['minutes']:g}", record["hardware"]


def _number(value: Any) -> str:
    return "" if value is None else f"{value:.1f}"


def _pair(figures: Mapping[str, Any], name: str) -> str:
    return " / ".join(_number(figures[style][name]) for style in STYLES)


def _numbers(figures: Mapping[str, Any], names: Iterable[str]) -> list[str]:
    return [_number(figures.get(name)) for name in names]


def _span(interval: Sequence[float]) -> str:
    return " to ".join(map(_number, interval))


def _markdown(lines: Lines) -> str:
    heading, *rows = lines
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, ["---"] * len(heading), *rows))


def main() -> None:
    results = Results(HERE / "results")
    for page in PAGES:
        write_text(page, results.fill(page.read_text()))


if __name__ == "__main__":
    main()
