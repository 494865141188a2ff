"""Scoring a folder of captions with the judges and language models that a workspace has fitted."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stylecap.config import Device, EvaluateSettings, ParseSettings
from stylecap.errors import UnavailableError
from stylecap.eval.evaluate import NO_PHOTOS, Instruments, Scorer, TextScorer, evaluate_captions
from stylecap.eval.results import Evaluation
from stylecap.eval.style import Judge
from stylecap.memcap.graphs.parsing import Parser, load_parser
from stylecap.store.manifest import (
    Split,
    read_all_text,
    read_descriptions,
    read_photos,
    read_skipped,
)
from stylecap.text.classifier import StyleClassifier
from stylecap.text.ngrams import load_language_model


@dataclass(frozen=True)
class Artifacts:
    """The folders that an evaluation reads, beside the captions."""

    photos: Path
    prepared: Path
    descriptions: Path
    language_models: Path
    classifiers: Path
    judge: Path


def evaluate_folder(
    folder: Path,
    artifacts: Artifacts,
    settings: EvaluateSettings,
    parse: ParseSettings,
    split: Split,
    device: Device,
) -> Evaluation:
    def load_bert() -> Judge:
        from stylecap.eval.judges import BertJudge  # only now, since it brings in torch

        return BertJudge.load(artifacts.judge, device)

    def load_relevance() -> Scorer:
        photos = read_photos(artifacts.prepared / "images.jsonl")
        if not photos:
            raise UnavailableError(NO_PHOTOS)
        from stylecap.eval.judges import Relevance

        files = {photo.id: artifacts.photos / photo.path for photo in photos}
        return Relevance(settings.relevance_model, files, device, settings.relevance_prompt)

    def load_sense() -> TextScorer:
        from stylecap.eval.judges import Sense

        return Sense(settings.sense_model, device)

    def load_tuple_parser() -> Parser:
        from stylecap.hardware import find_device

        return load_parser(parse, str(find_device(device)))

    instruments = Instruments(
        load_tuple_parser,
        {"cls": partial(StyleClassifier.load, artifacts.classifiers), "cls_bert": load_bert},
        partial(load_language_model, artifacts.language_models),
        load_relevance,
        read_descriptions(artifacts.descriptions),
        load_sense,
    )
    captions = read_all_text(artifacts.prepared / "captions.jsonl", artifacts.descriptions)
    skipped = read_skipped(artifacts.prepared / "skipped.jsonl")
    return evaluate_captions(folder, captions, skipped, settings, split, instruments)
