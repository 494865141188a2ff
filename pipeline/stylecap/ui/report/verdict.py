"""Which model is better at what, and whether the difference could be chance, in words."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from stylecap.eval.compare import Cell, compare
from stylecap.ui.report.columns import COLUMNS, TESTED
from stylecap.ui.report.html import listed
from stylecap.ui.report.scores import JUDGES_DIFFER, System, human_value, same_test_set, spread

SIGNIFICANCE = 0.05  # a p below it counts as more than chance
UNTESTED = (
    "the gap was not tested: that needs the same photos and styles, and either one run each or "
    "several seeds each"
)
CAVEATS = {
    "own_style": "Stock phrases are easy to judge, so the references can score below a model.",
    "cls": "It does not say whether a caption is in its own style.",
    "sense": "It favours plain wording, so the references can score below a model.",
}

Test = Callable[[System, System, str], float | None]  # gives the p-value of a metric's difference


@dataclass(frozen=True)
class MetricVerdict:
    """What the verdict says of one metric."""

    metric: str
    outcome: str | None  # a sentence about this and like findings, with {} for their scores' names
    sentences: list[str]


@dataclass(frozen=True)
class Verdict:
    summary: list[str]
    findings: list[MetricVerdict]


def verdict(systems: Sequence[System], style: str) -> Verdict:
    cells = {system.name: system.cells(style) for system in systems}
    tested: dict[tuple[str, str], dict[str, float | None]] = {}

    def test(one: System, other: System, metric: str) -> float | None:
        first, second = sorted((one, other), key=lambda system: system.name)
        if (pair := (first.name, second.name)) not in tested:
            groups = {first.name: first.runs, second.name: second.runs}
            found = compare(groups, style) if same_test_set([one, other], style) else []
            tested[pair] = {cell.metric: cell.p for cell in found if cell.name == second.name}
        return tested[pair].get(metric)

    findings = {}
    for metric in TESTED:
        own = ((system, cells[system.name].get(metric)) for system in systems)
        scored = [(system, cell) for system, cell in own if cell and cell.value is not None]
        if scored and not (metric == "cls" and "own_style" in findings):
            ranked = sorted(scored, key=lambda pair: -(pair[1].value or 0))
            findings[metric] = finding = _finding(ranked, style, test)
            if lacking := [s.name for s in systems if s.name not in {s.name for s, _ in scored}]:
                finding.sentences.append(f"It is not known for {listed(lacking)}.")
    outcomes = defaultdict(list)
    for finding in findings.values():
        if finding.outcome:
            outcomes[finding.outcome].append(COLUMNS[finding.metric].title)
    summary = [listed(titles).join(outcome.rsplit("{}", 1)) for outcome, titles in outcomes.items()]
    return Verdict([*summary, *_repetitive(systems, style)], list(findings.values()))


def _repetitive(systems: Sequence[System], style: str) -> Iterator[str]:
    """A model that writes the same few captions for every photo can lead in style and sense."""
    human = human_value(systems, style, "distinct")
    least = (human if isinstance(human, int | float) else 100) / 2
    cells = (system.cells(style).get("distinct") for system in systems)
    if few := [f"{c.value:.0f}% for {c.name}" for c in cells if c and c.value and c.value < least]:
        yield f"Stock captions can win style and sense, and few are distinct: {listed(few)}."


def _finding(ranked: Sequence[tuple[System, Cell]], style: str, test: Test) -> MetricVerdict:
    (leader, best), *others = ranked
    metric = best.metric
    human = human_value([system for system, _ in ranked], style, metric)
    sentences = [f"{leader.name} has {_value(best)}."]
    p_values = [test(leader, system, metric) for system, _ in others]
    for (system, cell), p in zip(others, p_values, strict=True):
        gap = "its judge is another" if human == JUDGES_DIFFER else _gap(p)
        sentences.append(f"{system.name} has {_value(cell)}, and {gap}.")
    if not others:
        outcome = _alone(leader, best, None if isinstance(human, str) else human)
    elif None in p_values:
        outcome = "The differences in {} were not tested."
    elif human == JUDGES_DIFFER:
        outcome = "Their judges differ, so {} cannot be compared."
    elif not all(p is not None and p < SIGNIFICANCE for p in p_values):
        outcome = f"The lead of {leader.name} in {{}} could be chance."
    elif metric in leader.tuned:
        outcome = f"{leader.name} is ahead in {{}}, but was tuned against that."
    else:
        outcome = f"{leader.name} is {'best' if others[1:] else 'better'} at {{}}."
    if isinstance(human, int | float):
        sentences.append(f"The references have {human:.1f}.")
    if tuned := [system.name for system, _ in ranked if metric in system.tuned]:
        verb = "were" if tuned[1:] else "was"
        sentences.append(f"{listed(tuned)} {verb} tuned against it, so it is no evidence there.")
    if metric in CAVEATS:
        sentences.append(CAVEATS[metric])
    return MetricVerdict(metric, outcome, sentences)


def _alone(system: System, cell: Cell, human: float | None) -> str | None:
    """Sets the only system against the references."""
    if human is None or cell.low is None or cell.high is None:
        return None
    if cell.low <= human <= cell.high:
        return f"In {{}}, the gap between {system.name} and the references could be chance."
    if human > cell.high:
        return f"{system.name} is below the references in {{}}."
    tuned = ", but was tuned against that" if cell.metric in system.tuned else ""
    return f"{system.name} is above the references in {{}}{tuned}."


def _value(cell: Cell) -> str:
    return f"{cell.value:.1f} ({spread(cell)})" if spread(cell) else f"{cell.value:.1f}"


def _gap(p: float | None) -> str:
    if p is None:
        return UNTESTED
    figure = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    return f"the gap {'is more than' if p < SIGNIFICANCE else 'could be'} chance ({figure})"
