"""The report's tables: scores with the best value marked, and the confusion between styles."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from stylecap.eval.compare import JUDGED, Cell, Group, compare
from stylecap.eval.results import Evaluation
from stylecap.eval.style import MISTAKEN_FOR
from stylecap.store.manifest import FACTUAL, POOLED
from stylecap.ui.report.columns import COLUMNS, GROUPS

JUDGES_DIFFER = "the judges differ"
JUDGES = {"cls_bert": "the BERT that gives own style", "cls": "the logistic regression of cls"}
MOST_ROWS = 10

Shares = Mapping[str, float]  # by the style that they were taken for


@dataclass(frozen=True)
class System:
    """A model, an experiment, or a group of seeds."""

    name: str
    runs: Group
    tuned: Mapping[str, str] = field(default_factory=dict)  # the reason, by score

    @property
    def first(self) -> Evaluation:
        return next(iter(self.runs.values()))

    def cells(self, style: str) -> dict[str, Cell]:
        return {cell.metric: cell for cell in compare({self.name: self.runs}, style)}


@dataclass(frozen=True)
class ScoreCell:
    value: float | str  # or why there is none
    note: str = ""
    best: bool = False
    tuned: str | None = None


@dataclass(frozen=True)
class ScoreRow:
    name: str
    figures: Mapping[str, ScoreCell]
    is_system: bool  # false for a row that only gives a scale


@dataclass(frozen=True)
class ScoreTable:
    title: str
    keys: list[str]
    rows: list[ScoreRow]


def styles_of(systems: Sequence[System]) -> list[str]:
    styles = {style for system in systems for style in system.first.scores} - {POOLED}
    return sorted(styles, key=lambda style: (style == FACTUAL, style))


def same_test_set(systems: Sequence[System], style: str) -> bool:
    first, *others = (system.first.details[style]["test_set"] for system in systems)
    return all(other == first for other in others)


def human_value(systems: Sequence[System], style: str, key: str) -> float | str | None:
    """The references' score. It depends on the judge, which experiments need not share."""
    found = (s.first.details.get(style, {}).get("human", {}).get(key) for s in systems)
    values = [value for value in found if isinstance(value, int | float)]
    if key in JUDGED and values and max(values) - min(values) > 0.01:
        return JUDGES_DIFFER
    return values[0] if values else None


def score_tables(systems: Sequence[System], style: str, references: str) -> list[ScoreTable]:
    """`references` is the title of their row."""
    human = {key: human_value(systems, style, key) for key in COLUMNS}
    plain = (system.first.details.get(style, {}).get("unstyled") for system in systems)
    others = [
        context_row(references, {key: value for key, value in human.items() if value is not None}),
        context_row("The unstyled captions", next(filter(None, plain), {})),
    ]
    tables = (score_table(title, systems, style, keys, others) for title, keys in GROUPS.items())
    return [table for table in tables if table]


def score_table(
    title: str,
    systems: Sequence[System],
    style: str,
    keys: Collection[str],
    others: Sequence[ScoreRow],
) -> ScoreTable | None:
    """Makes a table of those `keys` that some system has, or returns None if none has any."""
    systems = [system for system in systems if style in system.first.scores]
    cells = [system.cells(style) for system in systems]
    shown = [key for key in COLUMNS if key in keys and any(key in own for own in cells)]
    if not shown:
        return None
    comparable = shown if same_test_set(systems, style) else []
    fair = (key for key in comparable if human_value(systems, style, key) != JUDGES_DIFFER)
    best = {key: _best(key, cells) for key in fair}
    rows = [
        ScoreRow(system.name, {k: _figure(system, own.get(k), best.get(k)) for k in shown}, True)
        for system, own in zip(systems, cells, strict=True)
    ]
    return ScoreTable(title, shown, rows + [row for row in others if row.figures.keys() & shown])


def context_row(name: str, values: Mapping[str, Any]) -> ScoreRow:
    """Makes a row that only gives a scale, such as the references' or a paper's."""
    return ScoreRow(name, {key: ScoreCell(value) for key, value in values.items()}, False)


def spread(cell: Cell) -> str:
    """A run's interval, or the deviation between a group's runs."""
    if cell.deviation is not None:
        return f"± {cell.deviation:.1f}"
    return "" if cell.low is None else f"{cell.low:.1f}\N{EN DASH}{cell.high:.1f}"


def _best(key: str, cells: Sequence[Mapping[str, Cell]]) -> float | None:
    """Returns the best value, rounded as it is shown, or None where all are alike."""
    found = (own[key].value for own in cells if key in own)
    values = {round(value, 1) for value in found if value is not None}
    return (max if COLUMNS[key].higher else min)(values) if len(values) > 1 else None


def _figure(system: System, cell: Cell | None, best: float | None) -> ScoreCell:
    if cell is None or cell.value is None:
        return ScoreCell(str(cell.unavailable) if cell else "not computed")
    note = spread(cell)
    if cell.metric == "pet_word" and cell.runs == 1:
        note = system.first.details[cell.style].get("pet_word") or ""
    return ScoreCell(cell.value, note, round(cell.value, 1) == best, system.tuned.get(cell.metric))


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix: which style a judge takes each style's captions for."""

    name: str
    judge: str
    rows: dict[str, Shares]  # by the style that was asked for
    styles: list[str] | None  # of a matrix's columns; None where there are too many for one


def confusions(systems: Sequence[System], references: str) -> list[Confusion]:
    """Returns one matrix for each system, averaged over its runs, and one for the references."""
    found = [_confusion(system.name, system, "confusion") for system in systems]
    found.append(_confusion(references, systems[0], "human_confusion"))
    return [confusion for confusion in found if confusion]


def _confusion(name: str, system: System, key: str) -> Confusion | None:
    for judge, title in JUDGES.items():
        rows = {}
        for style in styles_of([system]):
            judged = (run.details[style]["judges"].get(judge, {}) for run in system.runs.values())
            if runs := [own[key] for own in judged if key in own]:
                rows[style] = _mean(runs)
        styles = sorted(set().union(*rows.values()), key=lambda style: (style == FACTUAL, style))
        if len(styles) > MISTAKEN_FOR + 1:  # a row then lists only some of them
            worst = sorted(rows, key=lambda style: rows[style][style])[:MOST_ROWS]
            return Confusion(name, title, {style: rows[style] for style in worst}, None)
        if rows:
            return Confusion(name, title, rows, styles)
    return None


def _mean(runs: Sequence[Mapping[str, Any]]) -> Shares:
    styles = dict.fromkeys(style for shares in runs for style in shares)
    return {style: fmean(shares.get(style, 0) for shares in runs) for style in styles}
