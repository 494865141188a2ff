"""Scores one model's captions against the references."""

from pathlib import Path

from stages import Params, run_stage
from stylecap.config import for_language
from stylecap.eval.instruments import Artifacts, evaluate_folder


def main(params: Params, method: str) -> None:
    artifacts = Artifacts(
        photos=Path(params.data.root),
        prepared=Path("data/prepared"),
        descriptions=Path("data/descriptions"),
        language_models=Path("data/lm"),
        classifiers=Path("models/classifiers"),
        judge=Path("models/judge"),
    )
    captions, split = Path(f"reports/{method}/captions"), params.generate.split
    parse = for_language(params.parse, params.data.language)
    evaluation = evaluate_folder(captions, artifacts, params.evaluate, parse, split, params.device)
    evaluation.save(Path(f"reports/{method}"))
    evaluation.save_headline(Path(f"reports/{method}"))


if __name__ == "__main__":
    run_stage(main)
