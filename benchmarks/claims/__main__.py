"""Runs a study of studies.yaml, and writes its figures to benchmarks/results/claims/.

    python -m benchmarks.claims STUDY WORKSPACE RUNS

docs/results.md says how to prepare the workspace. A finished run in the folder RUNS is kept while
its settings hold, so a study can be stopped, or shared among several processes by `--arm`.
"""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from filelock import FileLock

from benchmarks.claims.intervals import Sums, difference, scores
from benchmarks.claims.runs import DONE, SUMS, run, with_settings
from benchmarks.claims.studies import RESULTS, Study, read_studies
from stylecap.console import plain_errors, quieten_libraries
from stylecap.paths import PARAMS
from stylecap.store.files import read_json, write_json


def main(
    name: str,
    workspace: Path,
    runs: Path,
    arm: Annotated[
        list[str] | None, typer.Option(help="Run only these, and write nothing.")
    ] = None,
) -> None:
    study, runs = read_studies()[name], (runs / name).resolve()
    with plain_errors():
        for each in arm or study.arms:
            for seed in study.seeds:
                finished(study, each, seed, workspace.resolve(), runs)
        if not arm:
            write_json(RESULTS / f"{name}.json", summary(study, runs))


def finished(study: Study, name: str, seed: int, workspace: Path, runs: Path) -> Path:
    arm, folder = study.arms[name], runs / f"{name}-{seed}"
    start = finished(study, arm.after, seed, workspace, runs) if arm.after else workspace
    settings = ({} if arm.after else study.settings) | arm.settings | {"training.seed": seed}
    params = with_settings(start / PARAMS, settings)
    with FileLock(f"{folder}.lock"):
        if not ((folder / DONE).exists() and (folder / PARAMS).read_text() == params):
            run(start, folder, arm.method, params, arm.keeps, arm.averaged_memory)
    return folder


def summary(study: Study, runs: Path) -> dict[str, Any]:
    folders = {name: [runs / f"{name}-{seed}" for seed in study.seeds] for name in study.arms}
    sums: dict[str, list[Sums]] = {
        name: [dict(np.load(folder / SUMS)) for folder in own] for name, own in folders.items()
    }
    arms = {
        name: [
            {key: round(value, 2) for key, value in scores(each).items()} | read_json(folder / DONE)
            for folder, each in zip(folders[name], own, strict=True)
        ]
        for name, own in sums.items()
    }
    found = (difference(sums[c.arm], sums[c.against], c.figure) for c in study.claims)
    gains = {
        claim.key: np.round([each["gain"], *each["interval"]], 2).tolist()
        for claim, each in zip(study.claims, found, strict=True)
    }
    return {"arms": arms, "gains": gains}


if __name__ == "__main__":
    quieten_libraries()
    typer.run(main)
