"""Scores one model's captions against the references."""

from collections.abc import Sequence
from pathlib import Path

from stages import run_stage
from stylecap import paths
from stylecap.config import Params, for_language
from stylecap.eval.evaluate import EvaluationInputs, evaluate_folder
from stylecap.memcap.graphs.parsing import load_parser, sentence_graphs
from stylecap.text.scene_graph import SceneGraph


def main(params: Params, method: str) -> None:
    inputs = EvaluationInputs(
        photos=Path(params.data.root),
        prepared=paths.PREPARED,
        descriptions=paths.DESCRIPTIONS,
        language_models=paths.LANGUAGE_MODELS,
        classifiers=paths.CLASSIFIERS,
        judge=paths.JUDGE,
    )
    captions, split = paths.generated(method), params.generate.split
    parse = for_language(params.parse, params.data.language)

    def scene_graphs(texts: Sequence[str]) -> list[SceneGraph]:
        from stylecap.hardware import find_device  # torch is slow to import

        return sentence_graphs(load_parser(parse, str(find_device(params.device))), texts)

    evaluation = evaluate_folder(
        captions, inputs, params.evaluate, scene_graphs, split, params.device
    )
    evaluation.save(paths.results(method))
    evaluation.save_headline(paths.results(method))


if __name__ == "__main__":
    run_stage(main)
