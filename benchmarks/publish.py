"""Copies a finished run from its workspace into benchmarks/results/, as one row."""

import argparse
import shutil
import subprocess
from pathlib import Path

from stylecap import paths
from stylecap.console import plain_errors
from stylecap.errors import InputError
from stylecap.eval.results import FILES, Evaluation
from stylecap.store.files import write_json, write_text
from stylecap.ui.cli.overlay import ParamsFile

RESULTS = Path(__file__).with_name("results")


def publish(workspace: Path, model: str, row: Path, minutes: float, hardware: str) -> None:
    params, reports = ParamsFile(workspace / paths.PARAMS), workspace / paths.REPORTS / model
    if Evaluation.load(reports).split != "test":
        raise InputError(reports, "a row needs `generate.split: test`")
    if _git(workspace, "status", "--porcelain", "pipeline", "stages", "dvc.yaml"):
        raise InputError(workspace, "its code has changes, so no commit would describe the run")
    params.overlay({"data": {"root": "DATA"}})
    write_text(row / "params.yaml", params.text())
    for file in (*(reports / name for name in FILES), *reports.glob("captions/*.json")):
        shutil.copyfile(file, row / file.name)
    commit = _git(workspace, "rev-parse", "HEAD")
    write_json(row / "run.json", {"commit": commit, "minutes": minutes, "hardware": hardware})


def _git(workspace: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", *arguments], cwd=workspace, text=True).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("model", help="a folder under reports/, such as baselines/updown")
    parser.add_argument("row", help="the row's name, such as flickrstyle-saco-cpu")
    parser.add_argument("--minutes", type=float, required=True, help="of the model's own stages")
    parser.add_argument("--hardware", required=True)
    args = parser.parse_args()
    with plain_errors():
        publish(args.workspace, args.model, RESULTS / args.row, args.minutes, args.hardware)


if __name__ == "__main__":
    main()
