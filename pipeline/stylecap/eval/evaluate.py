"""The `evaluate` stage: a model's folder of captions, against the manifest's held-out ones."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from stylecap.config import Device, EvaluateSettings, Metric
from stylecap.errors import UnavailableError
from stylecap.eval.content import FOR_ENGLISH, GraphParser, Prediction, content_statistics
from stylecap.eval.files import ScoredCaptions, read_corpora, styles_to_pool, with_held_out_text
from stylecap.eval.results import Evaluation, captions_hash
from stylecap.eval.statistics import CaptionStatistics, attempt, averaged, intervals
from stylecap.eval.style import (
    Classification,
    Judge,
    Sentences,
    accuracy,
    commonest_ending,
    perplexity_statistics,
    variety,
)
from stylecap.store.cache import key_of
from stylecap.store.manifest import (
    POOLED,
    Caption,
    Skipped,
    Split,
    read_all_text,
    read_descriptions,
    read_photos,
    read_skipped,
)
from stylecap.text.classifier import StyleClassifier
from stylecap.text.corpus import sentences_by_style
from stylecap.text.language import LATIN, main_script
from stylecap.text.ngrams import TrigramModel, load_language_model
from stylecap.text.wording import pet_word, wording

log = logging.getLogger(__name__)

OF_STYLE: tuple[Metric, ...] = ("own_style", "cls", "cls_bert", "ppl")
NO_TRAINING_TEXT = "the style has no training text"
NO_PHOTOS = "there are no photos"

Scorer = Callable[[Sequence[str], Sequence[str]], np.ndarray]  # of photos, and a text for each
TextScorer = Callable[[Sentences], np.ndarray]


@dataclass(frozen=True)
class EvaluationInputs:
    """The folders that an evaluation reads, beside the captions."""

    photos: Path
    prepared: Path
    descriptions: Path
    language_models: Path
    classifiers: Path
    judge: Path


@dataclass(frozen=True)
class MetricLoaders:
    """Loaders, each called only if a listed metric needs it. One may raise UnavailableError."""

    scene_graphs: GraphParser
    judges: Mapping[Metric, Callable[[], Judge]]
    language_model: Callable[[str], TrigramModel]  # of a style
    relevance: Callable[[], Scorer] | None = None
    unstyled: Mapping[str, str] = field(default_factory=dict)  # by photo, as a scale for relevance
    sense: Callable[[], TextScorer] | None = None


@dataclass
class _Row:
    """One style, or the pooled ones, as it is being measured."""

    corpus: ScoredCaptions
    model: CaptionStatistics
    human: CaptionStatistics
    judges: dict[Metric, dict[str, Any]] = field(default_factory=dict)
    unstyled: dict[str, float] = field(default_factory=dict)


def evaluate_folder(
    folder: Path,
    artifacts: EvaluationInputs,
    settings: EvaluateSettings,
    scene_graphs: GraphParser,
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

    instruments = MetricLoaders(
        scene_graphs,
        {"cls": partial(StyleClassifier.load, artifacts.classifiers), "cls_bert": load_bert},
        partial(load_language_model, artifacts.language_models),
        load_relevance,
        read_descriptions(artifacts.descriptions),
        load_sense,
    )
    captions = read_all_text(artifacts.prepared / "captions.jsonl", artifacts.descriptions)
    skipped = read_skipped(artifacts.prepared / "skipped.jsonl")
    return evaluate_captions(folder, captions, skipped, settings, split, instruments)


def evaluate_captions(
    folder: Path,
    captions: Sequence[Caption],
    skipped: Sequence[Skipped],
    settings: EvaluateSettings,
    split: Split,
    instruments: MetricLoaders,
) -> Evaluation:
    """Each style that has a file in `folder`, and `all`."""
    captions = with_held_out_text(captions, split)
    corpora = read_corpora(folder, captions, split)
    pooled = styles_to_pool(corpora)
    corpora[POOLED] = ScoredCaptions.of([corpora[style] for style in pooled])
    items: dict[str, Sequence[Prediction]] = {
        name: corpus.items for name, corpus in corpora.items()
    }
    tallies = content_statistics(items, settings.metrics, instruments.scene_graphs)
    rows = {
        name: _Row(corpus, tallies[name], CaptionStatistics([])) for name, corpus in corpora.items()
    }
    whole = rows.pop(POOLED)

    training = sentences_by_style(captions, "train")
    judge = cache(lambda name: instruments.judges[name]())
    for metric in (metric for metric in OF_STYLE if metric in settings.metrics):
        known = {style: row for style, row in rows.items() if style in training}
        for style in rows.keys() - known.keys():
            rows[style].model.unavailable[metric] = NO_TRAINING_TEXT
        with attempt({style: row.model for style, row in known.items()}, metric):
            if metric == "ppl":
                _tally_perplexity(known, instruments.language_model)
            elif metric == "own_style":
                _tally_own_style(known, judge("cls_bert"))
            else:
                _tally_verdicts(known, metric, judge(metric), captions, split)
        _pool(whole, [rows[style] for style in pooled], metric)

    rows[POOLED] = whole
    if "sense" in settings.metrics and instruments.sense:
        with attempt(tallies, "sense"):
            _require_english(whole.corpus)
            _tally_sense(list(rows.values()), instruments.sense())
    if "relevance" in settings.metrics and instruments.relevance:
        with attempt(tallies, "relevance"):
            _require_english(whole.corpus)
            _tally_relevance(list(rows.values()), instruments.relevance(), instruments.unstyled)
    _warn_of_unavailable(tallies)
    lost = sum(row.kind == "image" and row.split == split for row in skipped)
    if lost:
        log.warning("%d %s photos were skipped as unusable: the scores omit them", lost, split)
    seen = {" ".join(words) for sentences in training.values() for words in sentences}
    own = training | {POOLED: [words for style in pooled for words in training.get(style, [])]}
    scores = {
        name: row.model.scores()
        | variety(row.corpus.written, seen)
        | wording(row.corpus.written, own.get(name, []))
        | {"photos": len(set(row.model.photos))}
        | ({"skipped_photos": lost} if lost else {})
        for name, row in rows.items()
    }
    details = {name: _details(row, seen, own.get(name, [])) for name, row in rows.items()}
    return Evaluation(split, scores, details, tallies)


def _require_english(corpus: ScoredCaptions) -> None:
    if main_script(item.caption for item in corpus.items) != LATIN:
        raise UnavailableError(FOR_ENGLISH)


def _tally_sense(rows: Sequence[_Row], score: TextScorer) -> None:
    texts = [(row.model, row.corpus.written) for row in rows]
    texts += [(row.human, row.corpus.human) for row in rows if row.corpus.human]
    found = score([words for _, sentences in texts for words in sentences])
    ends = np.cumsum([len(sentences) for _, sentences in texts])
    for (tally, _), own in zip(texts, np.split(found, ends[:-1]), strict=True):
        tally.statistics["sense"] = averaged(own)


def _tally_own_style(rows: Mapping[str, _Row], judge: Judge) -> None:
    for style, row in rows.items():
        for tally, sentences in ((row.model, row.corpus.written), (row.human, row.corpus.human)):
            if sentences:
                first = Classification(judge, sentences).comes_first(style)
                tally.statistics["own_style"] = averaged(first)


def _tally_perplexity(rows: Mapping[str, _Row], load: Callable[[str], TrigramModel]) -> None:
    for style, row in rows.items():
        model = load(style)
        row.model.statistics["ppl"] = perplexity_statistics(model, row.corpus.written)
        if row.corpus.human:
            row.human.statistics["ppl"] = perplexity_statistics(model, row.corpus.human)


def _tally_relevance(rows: Sequence[_Row], score: Scorer, unstyled: Mapping[str, str]) -> None:
    written = [[(item.photo, item.caption) for item in row.corpus.items] for row in rows]
    plain = [[(photo, unstyled[photo]) for photo, _ in own if photo in unstyled] for own in written]
    human = [row.corpus.references for row in rows]
    pairs = sorted({pair for own in written + plain + human for pair in own})
    found = dict(zip(pairs, score(*zip(*pairs, strict=True)).tolist(), strict=True))
    for row, own, scale in zip(rows, written, plain, strict=True):
        row.model.statistics["relevance"] = averaged(np.array([found[pair] for pair in own]))
        if first := row.corpus.references:
            row.human.statistics["relevance"] = averaged(np.array([found[pair] for pair in first]))
        if scale:
            row.unstyled["relevance"] = 100 * fmean(found[pair] for pair in scale)


def _tally_verdicts(
    rows: Mapping[str, _Row],
    metric: Metric,
    judge: Judge,
    captions: Sequence[Caption],
    split: Split,
) -> None:
    held_out = {
        s: Classification(judge, text) for s, text in sentences_by_style(captions, split).items()
    }
    for style, row in rows.items():
        written = Classification(judge, row.corpus.written)
        row.model.statistics[metric] = averaged(written.in_style(style))
        row.judges[metric] = {
            "accuracy": accuracy(held_out, style, judge.styles),
            "confusion": written.confusion(style),
        }
        if row.corpus.human:
            human = Classification(judge, row.corpus.human)
            row.human.statistics[metric] = averaged(human.in_style(style))
            row.judges[metric]["human_confusion"] = human.confusion(style)


def _pool(whole: _Row, parts: Sequence[_Row], metric: Metric) -> None:
    """Every caption keeps the verdict and the perplexity that it has in its own style."""
    if reasons := [p.model.unavailable[metric] for p in parts if metric in p.model.unavailable]:
        whole.model.unavailable[metric] = reasons[0]
        return
    whole.model.statistics[metric] = np.vstack([part.model.statistics[metric] for part in parts])
    if human := [part.human.statistics[metric] for part in parts if part.corpus.human]:
        whole.human.statistics[metric] = np.vstack(human)
    if metric in parts[0].judges:
        known = [a for part in parts if (a := part.judges[metric]["accuracy"]) is not None]
        whole.judges[metric] = {"accuracy": fmean(known) if known else None}


def _details(row: _Row, seen: set[str], training: Sentences) -> dict[str, Any]:
    corpus, human = row.corpus, {}
    if corpus.human:
        human = row.human.scores() | variety(corpus.human, seen) | wording(corpus.human, training)
    return {
        "test_set": key_of(sorted((i.photo, sorted(i.references)) for i in corpus.items)),
        "captions": captions_hash((item.photo, item.caption) for item in corpus.items),
        "intervals": intervals(row.model),
        "human": human,
        "commonest_ending": commonest_ending(corpus.written),
        "pet_word": pet_word(corpus.written, training)[0] if training else None,
        "human_pet_word": pet_word(corpus.human, training)[0] if training else None,
        "judges": row.judges,
    } | ({"unstyled": row.unstyled} if row.unstyled else {})


def _warn_of_unavailable(tallies: Mapping[str, CaptionStatistics]) -> None:
    """One warning for each reason, however many styles and metrics it concerns."""
    cases: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for style, tally in tallies.items():
        for metric, reason in tally.unavailable.items():
            cases[reason].append((metric, style))
    for reason, found in cases.items():
        metrics, styles = (list(dict.fromkeys(column)) for column in zip(*found, strict=True))
        where = ", ".join(styles[:3]) + (f" and {len(styles) - 3} more" if len(styles) > 3 else "")
        scope = "" if len(styles) == len(tallies) else f" for {where}"
        say = log.info if reason in (FOR_ENGLISH, NO_PHOTOS) else log.warning  # no faults
        say("%s unavailable%s: %s", ", ".join(metrics), scope, reason)
