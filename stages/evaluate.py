"""Scores one model's captions against the references."""

from functools import partial
from pathlib import Path

from stages import Params, run_stage
from stylecap.errors import UnavailableError
from stylecap.metrics.evaluate import NO_PHOTOS, Instruments, Scorer, TextScorer, evaluate_captions
from stylecap.metrics.style import Judge
from stylecap.store.descriptions import read_all_text, read_descriptions
from stylecap.store.manifest import read_photos, read_skipped
from stylecap.text.classifier import StyleClassifier
from stylecap.text.language_models import load_language_model
from stylecap.text.parse_settings import for_language
from stylecap.text.parsing import load_parser


def main(params: Params, method: str) -> None:
    def load_bert() -> Judge:
        from stylecap.judges.bert import BertJudge  # only now, since it brings in torch

        return BertJudge.load(Path("models/judge"), params.device)

    def load_relevance() -> Scorer:
        photos, root = read_photos(prepared / "images.jsonl"), Path(params.data.root)
        if not photos:
            raise UnavailableError(NO_PHOTOS)
        from stylecap.judges.relevance import Relevance

        files = {photo.id: root / photo.path for photo in photos}
        name, prompt = params.evaluate.relevance_model, params.evaluate.relevance_prompt
        return Relevance(name, files, params.device, prompt)

    def load_sense() -> TextScorer:
        from stylecap.judges.sense import Sense

        return Sense(params.evaluate.sense_model, params.device)

    parse = for_language(params.parse, params.data.language)
    instruments = Instruments(
        partial(load_parser, parse),
        {"cls": partial(StyleClassifier.load, Path("models/classifiers")), "cls_bert": load_bert},
        partial(load_language_model, Path("data/lm")),
        load_relevance,
        read_descriptions(Path("data/descriptions")),
        load_sense,
    )
    prepared, folder = Path("data/prepared"), Path(f"reports/{method}/captions")
    captions = read_all_text(prepared / "captions.jsonl", Path("data/descriptions"))
    skipped = read_skipped(prepared / "skipped.jsonl")
    split = params.generate.split
    evaluation = evaluate_captions(folder, captions, skipped, params.evaluate, split, instruments)
    evaluation.save(Path(f"reports/{method}"))


if __name__ == "__main__":
    run_stage(main)
