"""Gathers SACO's part of the report."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.eval.results import Evaluation
from stylecap.saco.model import Saco
from stylecap.saco.retrieval import read_added
from stylecap.store.files import read_json
from stylecap.store.grids import Grids
from stylecap.store.manifest import read_results
from stylecap.ui.report.mining import read_mining
from stylecap.ui.report.parts import describe_model, write_part
from stylecap.ui.report.saco_part import describe_saco


def main(params: Params) -> None:
    reports = Path("reports/saco")
    written = read_results(reports / "captions")
    curves = {
        "saco_train": Path("reports/saco_train/plots"),
        "saco_finetune": Path("reports/saco_finetune/plots"),
    }
    part = describe_model("SACO", Evaluation.load(reports), written, curves)
    network, grids = Saco.load(Path("models/saco")), Grids(Path("data/features/grid.h5"))
    part |= describe_saco(
        network, grids, written, read_json(Path("reports/saco_train/examples.json"))
    )
    part["added"] = {c.id: vars(c) for c in read_added(Path("data/index/rows.json"))}
    mining = Path("reports/saco_train/mining.json"), Path("reports/saco_train/probes.json")
    part["mining"] = read_mining(*mining)
    write_part(Path("reports/parts/saco.json"), part)


if __name__ == "__main__":
    run_stage(main)
