"""A page about several experiments: what differs, their scores, and the photos that changed."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stylecap.errors import StylecapError
from stylecap.eval.compare import (
    EvaluatedRun,
    changes_by_photo,
    differing_code,
    differing_settings,
    extremes,
)
from stylecap.store.files import write_text
from stylecap.store.manifest import POOLED
from stylecap.ui.report.columns import tuned_against
from stylecap.ui.report.drawing import as_uri, open_picture
from stylecap.ui.report.html import render
from stylecap.ui.report.page import references_title
from stylecap.ui.report.scores import System, confusions, score_tables, styles_of
from stylecap.ui.report.verdict import verdict

METHODS = {"saco": "methods.saco", "memcap": "methods.memcap", "baseline": "methods.baselines"}

Rows = Mapping[str, Mapping[str, EvaluatedRun]]  # each row's runs, which differ only in their seed


def write_experiments(
    path: Path, rows: Rows, style: str, metric: str | None, top: int, files: Mapping[str, Path]
) -> None:
    """Shows the `top` photos that gained and lost most by `metric`, drawing those in `files`."""
    runs = {name: run for group in rows.values() for name, run in group.items()}
    tuned = {row: _tuned(next(iter(group.values()))) for row, group in rows.items()}
    systems = [
        System(row, {name: run.evaluation for name, run in group.items()}, tuned[row] or {})
        for row, group in rows.items()
    ]
    known = (run.settings.get("data.sources", ()) for run in runs.values())
    human = references_title([source for sources in known for source in sources])
    styles = [POOLED, *styles_of(systems)] if style == POOLED else [style]
    firsts = {row: next(iter(group.values())) for row, group in rows.items()}
    html = render(
        "experiments.html",
        systems=systems,
        style=style,
        verdict=verdict(systems, style),
        differences=_by_row(differing_settings(runs) | differing_code(runs), rows),
        unknown=[name for name, run in runs.items() if not run.settings],
        unmarked=[row for row in rows if tuned[row] is None],
        stale={name: run.stale for name, run in runs.items() if run.stale},
        tables={each: score_tables(systems, each, human) for each in styles},
        confusions=confusions(systems, human),
        changes={row: _changes(firsts, row, style, metric, top) for row in list(rows)[1:]},
        uri=lambda photo: as_uri(open_picture(files[photo]), 280) if photo in files else None,
    )
    write_text(path, html)


def _changes(
    runs: Mapping[str, EvaluatedRun], row: str, style: str, metric: str | None, top: int
) -> Any:
    """Returns the photos that changed from the first row to this one, or why that is not known."""
    first = next(iter(runs))
    try:
        changes = changes_by_photo({first: runs[first], row: runs[row]}, style, metric)
    except StylecapError as error:
        return str(error)
    better, worse = extremes(changes, len(changes))
    ends = {"gained": (len(better), better[:top]), "lost": (len(worse), worse[:top])}
    return {"count": len(changes), "ends": ends}


def _by_row(differences: Mapping[str, Mapping[str, Any]], rows: Rows) -> dict[str, list[str]]:
    def shown(values: Mapping[str, Any], group: Mapping[str, EvaluatedRun]) -> str:
        known = (name for name, run in group.items() if run.settings)
        texts = (
            json.dumps(values[n], ensure_ascii=False) if n in values else "unset" for n in known
        )
        return ", ".join(dict.fromkeys(texts)) or "not known"

    return {key: [shown(own, group) for group in rows.values()] for key, own in differences.items()}


def _tuned(run: EvaluatedRun) -> dict[str, str] | None:
    """Returns the scores that a run was tuned against, or None if its method cannot be told."""
    methods: Sequence[str] = [m for m in METHODS if f"generate.{m}" in run.sections]
    methods = methods or [m for m, key in METHODS.items() if run.settings.get(key)]
    if len(methods) != 1:
        return None
    sections: dict[str, Any] = {}
    for key, value in run.settings.items():
        *parents, name = key.split(".")
        section = sections
        for parent in parents:
            section = section.setdefault(parent, {})
        section[name] = value
    try:
        return tuned_against(methods[0], sections)
    except KeyError:  # edited stages may have settings of their own
        return None
