"""Fits a classifier for each style, against factual text or else the other styles."""

from stages import run_stage
from stylecap import paths
from stylecap.config import Params
from stylecap.store.files import write_json
from stylecap.store.manifest import read_all_text
from stylecap.text.classifier import train_classifiers


def main(params: Params) -> None:
    captions = read_all_text(paths.CAPTIONS, paths.DESCRIPTIONS)
    accuracies = train_classifiers(captions, paths.CLASSIFIERS)
    write_json(paths.CLASSIFIER_METRICS, accuracies)


if __name__ == "__main__":
    run_stage(main)
