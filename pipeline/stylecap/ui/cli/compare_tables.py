"""What `stylecap compare` prints: a comparison as text, CSV or LaTeX."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields
from decimal import Decimal
from itertools import groupby

from stylecap.console import csv_line, printable
from stylecap.eval.compare import Cell, Change, Differences, EvaluatedRun, extremes
from stylecap.eval.statistics import CONFIDENCE

SIGNIFICANT = 0.05
HEADINGS = {
    **{f"bleu{n}": f"B@{n}" for n in (1, 2, 3, 4)},
    "meteor": "METEOR",
    "rouge_l": "ROUGE-L",
    "cider": "CIDEr",
    "spice": "SPICE",
}
TESTS = {
    "paired": "paired: approximate randomization over photos. It does not cover another seed.",
    "welch": "welch: Welch's t-test over the runs of two groups.",
}
_LATEX_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # at a row's start, it would be read as an option of the row before
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
}


def differences_as_text(
    differences: Differences, rows: Mapping[str, Sequence[str]], runs: Mapping[str, EvaluatedRun]
) -> str:
    """Lists each differing setting's value in each row, if two runs' settings are known."""
    known = {row: [name for name in names if runs[name].settings] for row, names in rows.items()}
    if sum(map(len, known.values())) < 2:
        return ""
    lines = ["Settings and code that differ" if differences else "No setting differs."]
    for key, values in differences.items():
        shown = {name: json.dumps(value, ensure_ascii=False) for name, value in values.items()}
        cells = (
            f"{row}: {', '.join(dict.fromkeys(shown.get(name, 'unset') for name in names))}"
            for row, names in known.items()
            if names
        )
        lines.append(f"  {key:{max(map(len, differences))}}   {'   '.join(cells)}")
    if unknown := [name for name, run in runs.items() if not run.settings]:
        lines.append(f"  The settings of {', '.join(unknown)} are not known.")
    return "\n".join(lines)


def photos_as_text(first: str, second: str, changes: Sequence[Change], count: int) -> str:
    better, worse = extremes(changes, len(changes))
    lines = [
        f"{changes[0].metric} of {second} against {first}: {len(better)} captions are better, "
        f"{len(worse)} are worse and {len(changes) - len(better) - len(worse)} score the same"
    ]
    width = max(len(first), len(second))
    for heading, some in (("Gained most", better), ("Lost most", worse)):
        lines += ["", heading] if some else []
        for c in some[:count]:
            lines += [
                f"  {printable(c.photo)}, {c.style}: {c.second - c.first:+.1f}",
                f"    {first:{width}} {c.first:7.1f}  {printable(c.first_caption)}",
                f"    {second:{width}} {c.second:7.1f}  {printable(c.second_caption)}",
            ]
    return "\n".join(lines)


def as_text(cells: Sequence[Cell]) -> str:
    """Writes a block for each row and style, with a line for each metric."""
    blocks = []
    for (style, name, runs), block in groupby(cells, lambda c: (c.style, c.name, c.runs)):
        about = f"mean +- deviation of {runs} runs" if runs > 1 else f"[{CONFIDENCE}% interval]"
        against = "" if name == cells[0].name else f", and difference from {cells[0].name}"
        blocks.append("\n".join([f"{name}, {style}: score {about}{against}", *map(_line, block)]))
    notes = [note for test, note in TESTS.items() if any(cell.test == test for cell in cells)]
    return "\n\n".join([*blocks, "\n".join(notes)]).rstrip()


def _line(cell: Cell) -> str:
    if cell.value is None:
        return f"  {cell.metric:10} unavailable: {cell.unavailable}"
    spread = _interval(cell.low, cell.high, "")
    if cell.deviation is not None:
        spread = f"+- {cell.deviation:.2f}"
    line = f"  {cell.metric:10} {cell.value:7.2f} {spread:16}"
    if cell.difference is not None:
        line += f" {cell.difference:+7.2f} "
        line += f"{_interval(cell.difference_low, cell.difference_high, '+'):17}"
    if cell.p is not None:
        line += f" p{'<0.001' if cell.p < 0.001 else f'={cell.p:.3f}'} {cell.test}"
    return line.rstrip()


def _interval(low: float | None, high: float | None, sign: str) -> str:
    return "" if low is None or high is None else f"[{low:{sign}.2f}, {high:{sign}.2f}]"


def as_csv(cells: Sequence[Cell | Change]) -> str:
    """Writes a line for each cell, with the keys of the JSON as columns."""
    rows = ([Decimal(f"{v:.6g}") if isinstance(v, float) else v for v in astuple(c)] for c in cells)
    header = csv_line(field.name for field in fields(cells[0] if cells else Change))
    return "\n".join([header, *map(csv_line, rows)])


def as_latex(cells: Sequence[Cell]) -> str:
    """Writes a row for each run and style and a column for each metric, as the papers do."""
    metrics = list(dict.fromkeys(cell.metric for cell in cells))
    lines = [
        f"% Needs booktabs. Subscripts: a run's {CONFIDENCE}% interval, or a group's deviation.",
        f"% *: differs from the first row with p < {SIGNIFICANT}. --: unavailable.",
        rf"\begin{{tabular}}{{ll{'r' * len(metrics)}}}",
        r"\toprule",
        _row(["Style", "Method", *(_escaped(HEADINGS.get(name, name)) for name in metrics)]),
    ]
    for style, of_style in groupby(cells, lambda cell: cell.style):
        lines.append(r"\midrule")
        for name, row in groupby(of_style, lambda cell: cell.name):
            shown = {cell.metric: _latex_cell(cell) for cell in row}
            lines.append(
                _row([_escaped(style), _escaped(name), *(shown.get(m, "--") for m in metrics)])
            )
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _latex_cell(cell: Cell) -> str:
    if cell.value is None:
        return "--"
    text = f"{cell.value:.1f}"
    if cell.deviation is not None:
        text += rf"_{{\pm {cell.deviation:.1f}}}"
    elif cell.low is not None and cell.high is not None:
        text += f"_{{[{cell.low:.1f}, {cell.high:.1f}]}}"
    return f"${text}{'^{*}' if cell.p is not None and cell.p < SIGNIFICANT else ''}$"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escaped(text: str) -> str:
    return text.translate(str.maketrans(_LATEX_ESCAPES))
