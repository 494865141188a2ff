"""Fits a trigram model to each style's training text."""

from stages import run_stage
from stylecap import paths
from stylecap.config import Params
from stylecap.store.manifest import read_all_text
from stylecap.text.ngrams import train_language_models


def main(params: Params) -> None:
    captions = read_all_text(paths.CAPTIONS, paths.DESCRIPTIONS)
    train_language_models(captions, paths.LANGUAGE_MODELS)


if __name__ == "__main__":
    run_stage(main)
