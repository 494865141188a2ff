"""Scores one model's captions against the references."""

from collections.abc import Sequence
from pathlib import Path

from stages import Params, run_stage
from stylecap.config import for_language
from stylecap.eval.evaluate import EvaluationInputs, evaluate_folder
from stylecap.memcap.graphs.parsing import load_parser, sentence_graphs
from stylecap.text.scene_graph import SceneGraph


def main(params: Params, method: str) -> None:
    artifacts = EvaluationInputs(
        photos=Path(params.data.root),
        prepared=Path("data/prepared"),
        descriptions=Path("data/descriptions"),
        language_models=Path("data/lm"),
        classifiers=Path("models/classifiers"),
        judge=Path("models/judge"),
    )
    captions, split = Path(f"reports/{method}/captions"), params.generate.split
    parse = for_language(params.parse, params.data.language)

    def scene_graphs(texts: Sequence[str]) -> list[SceneGraph]:
        from stylecap.hardware import find_device  # only now, since it brings in torch

        return sentence_graphs(load_parser(parse, str(find_device(params.device))), texts)

    evaluation = evaluate_folder(
        captions, artifacts, params.evaluate, scene_graphs, split, params.device
    )
    evaluation.save(Path(f"reports/{method}"))
    evaluation.save_headline(Path(f"reports/{method}"))


if __name__ == "__main__":
    run_stage(main)
