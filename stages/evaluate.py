"""Scores one method's captions against the references."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.metrics.evaluate import evaluate_captions
from stylecap.store.files import write_json
from stylecap.store.manifest import read_captions, read_skipped


def main(params: Params, method: str) -> None:
    prepared, folder = Path("data/prepared"), Path(f"reports/{method}/captions")
    captions = read_captions(prepared / "captions.jsonl")
    skipped = read_skipped(prepared / "skipped.jsonl")
    scores = evaluate_captions(folder, captions, skipped, params.evaluate, params.generate.split)
    write_json(Path(f"reports/{method}/metrics.json"), scores)


if __name__ == "__main__":
    run_stage(main)
