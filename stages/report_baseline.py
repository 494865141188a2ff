"""Gathers an LSTM baseline's part of the report."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.eval.results import Evaluation
from stylecap.store.manifest import read_results
from stylecap.ui.report.parts import describe_model, write_part

TITLES = {"showtell": "ShowTell", "showatttell": "ShowAttTell", "updown": "UpDown"}


def main(params: Params, method: str) -> None:
    reports = Path(f"reports/baselines/{method}")
    curves = {
        "baseline_train": Path(f"reports/baseline_train/{method}/plots"),
        "baseline_finetune": Path(f"reports/baseline_finetune/{method}/plots"),
    }
    written = read_results(reports / "captions")
    part = describe_model(TITLES[method], Evaluation.load(reports), written, curves)
    write_part(Path(f"reports/parts/{method}.json"), part)


if __name__ == "__main__":
    run_stage(main)
