"""Fits a classifier for each style, against factual text or else the other styles."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.store.files import write_json
from stylecap.store.manifest import read_all_text
from stylecap.text.classifier import train_classifiers


def main(params: Params) -> None:
    captions = read_all_text(Path("data/prepared/captions.jsonl"), Path("data/descriptions"))
    accuracies = train_classifiers(captions, Path("models/classifiers"))
    write_json(Path("reports/classifiers/metrics.json"), accuracies)


if __name__ == "__main__":
    run_stage(main)
