"""Fits a trigram model to each style's training text."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.store.manifest import read_all_text
from stylecap.text.ngrams import train_language_models


def main(params: Params) -> None:
    captions = read_all_text(Path("data/prepared/captions.jsonl"), Path("data/descriptions"))
    train_language_models(captions, Path("data/lm"))


if __name__ == "__main__":
    run_stage(main)
