"""The `evaluate` stage: scores a folder of captions against the manifest's held-out ones."""

import logging
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from stylecap.config import Device, EvaluateSettings, Metric
from stylecap.errors import UnavailableError
from stylecap.eval.content import FOR_ENGLISH, GraphsOf, content_statistics
from stylecap.eval.corpora import ScoredCaptions, read_corpora, styles_to_pool, with_held_out_text
from stylecap.eval.results import Evaluation, captions_hash
from stylecap.eval.statistics import CaptionStatistics, averaged, intervals, unless_unavailable
from stylecap.eval.style import (
    Classification,
    Judge,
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
from stylecap.text.words import Sentences

log = logging.getLogger(__name__)

STYLE_METRICS: tuple[Metric, ...] = ("own_style", "cls", "cls_bert", "ppl")
NO_TRAINING_TEXT = "the style has no training text"
NO_PHOTOS = "there are no photos"

PairScorer = Callable[[Sequence[str], Sequence[str]], np.ndarray]  # of photos, and a text for each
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
    """The models that metrics need. Each is loaded only if wanted, and may be unavailable."""

    scene_graphs: GraphsOf
    judges: Mapping[Metric, Callable[[], Judge]]
    language_model: Callable[[str], TrigramModel]  # of a style
    relevance: Callable[[], PairScorer] | None = None
    # Each photo's plain description, whose relevance is shown beside the model's.
    unstyled: Mapping[str, str] = field(default_factory=dict)
    sense: Callable[[], TextScorer] | None = None


@dataclass
class _StyleResult:
    """One style, or the pooled ones, as it is being measured."""

    corpus: ScoredCaptions
    model: CaptionStatistics  # of the model's captions
    human: CaptionStatistics  # of the references, which give the scores a scale
    judges: dict[Metric, dict[str, Any]] = field(default_factory=dict)
    unstyled: dict[str, float] = field(default_factory=dict)


def evaluate_folder(
    folder: Path,
    inputs: EvaluationInputs,
    settings: EvaluateSettings,
    scene_graphs: GraphsOf,
    split: Split,
    device: Device,
) -> Evaluation:
    """Scores the captions with the judges and language models that a workspace has fitted.

    `scene_graphs` is called only for `tuple_f`, so it should load its parser only then.
    """

    @cache  # two metrics use it
    def load_bert() -> Judge:
        from stylecap.eval.judges import BertJudge  # only now, since it brings in torch

        return BertJudge.load(inputs.judge, device)

    def load_relevance() -> PairScorer:
        photos = read_photos(inputs.prepared / "images.jsonl")
        if not photos:
            raise UnavailableError(NO_PHOTOS)
        from stylecap.eval.judges import Relevance

        files = {photo.id: inputs.photos / photo.path for photo in photos}
        return Relevance(settings.relevance_model, files, device, settings.relevance_prompt)

    def load_sense() -> TextScorer:
        from stylecap.eval.judges import Sense

        return Sense(settings.sense_model, device)

    loaders = MetricLoaders(
        scene_graphs=scene_graphs,
        judges={"cls": partial(StyleClassifier.load, inputs.classifiers), "cls_bert": load_bert},
        language_model=partial(load_language_model, inputs.language_models),
        relevance=load_relevance,
        unstyled=read_descriptions(inputs.descriptions),
        sense=load_sense,
    )
    captions = read_all_text(inputs.prepared / "captions.jsonl", inputs.descriptions)
    skipped = read_skipped(inputs.prepared / "skipped.jsonl")
    return evaluate_captions(folder, captions, skipped, settings, split, loaders)


def evaluate_captions(
    folder: Path,
    captions: Sequence[Caption],
    skipped: Sequence[Skipped],
    settings: EvaluateSettings,
    split: Split,
    loaders: MetricLoaders,
) -> Evaluation:
    """Scores each style that has a file in `folder`, and the pooled styles as `all`."""
    captions = with_held_out_text(captions, split)
    corpora = read_corpora(folder, captions, split)
    pooled = styles_to_pool(corpora)
    corpora[POOLED] = ScoredCaptions.concatenate([corpora[style] for style in pooled])
    items = {name: corpus.items for name, corpus in corpora.items()}
    per_caption = content_statistics(items, settings.metrics, loaders.scene_graphs)
    rows = {
        name: _StyleResult(corpus, per_caption[name], CaptionStatistics([]))
        for name, corpus in corpora.items()
    }
    whole = rows.pop(POOLED)

    training = sentences_by_style(captions, "train")
    for metric in (metric for metric in STYLE_METRICS if metric in settings.metrics):
        _measure_style(rows, metric, loaders, training, captions, split)
        _pool(whole, [rows[style] for style in pooled], metric)

    rows[POOLED] = whole
    if "sense" in settings.metrics and loaders.sense:
        with unless_unavailable(per_caption, "sense"):
            _require_english(whole.corpus)
            _measure_sense(list(rows.values()), loaders.sense())
    if "relevance" in settings.metrics and loaders.relevance:
        with unless_unavailable(per_caption, "relevance"):
            _require_english(whole.corpus)
            _measure_relevance(list(rows.values()), loaders.relevance(), loaders.unstyled)
    _warn_of_unavailable(per_caption)
    lost = sum(row.kind == "image" and row.split == split for row in skipped)
    if lost:
        log.warning("%d %s photos were skipped as unusable: the scores omit them", lost, split)
    training_texts = {" ".join(words) for sentences in training.values() for words in sentences}
    own = training | {POOLED: [words for style in pooled for words in training.get(style, [])]}
    scores = {
        name: row.model.scores()
        | variety(row.corpus.written, training_texts)
        | wording(row.corpus.written, own.get(name, []))
        | {"photos": len(set(row.model.photos))}
        | ({"skipped_photos": lost} if lost else {})
        for name, row in rows.items()
    }
    details = {name: _details(row, training_texts, own.get(name, [])) for name, row in rows.items()}
    return Evaluation(split, scores, details, per_caption)


def _measure_style(
    rows: Mapping[str, _StyleResult],
    metric: Metric,
    loaders: MetricLoaders,
    trained: Container[str],
    captions: Sequence[Caption],
    split: Split,
) -> None:
    """Measures one of the `STYLE_METRICS`, for the styles that have training text."""
    known = {style: row for style, row in rows.items() if style in trained}
    for style in rows.keys() - known.keys():
        rows[style].model.unavailable[metric] = NO_TRAINING_TEXT
    with unless_unavailable({style: row.model for style, row in known.items()}, metric):
        if metric == "ppl":
            _measure_perplexity(known, loaders.language_model)
        elif metric == "own_style":
            _measure_own_style(known, loaders.judges["cls_bert"]())
        else:
            _measure_style_accuracy(known, metric, loaders.judges[metric](), captions, split)


def _require_english(corpus: ScoredCaptions) -> None:
    if main_script(item.caption for item in corpus.items) != LATIN:
        raise UnavailableError(FOR_ENGLISH)


def _measure_sense(rows: Sequence[_StyleResult], score: TextScorer) -> None:
    texts = [(row.model, row.corpus.written) for row in rows]
    texts += [(row.human, row.corpus.human) for row in rows if row.corpus.human]
    found = score([words for _, sentences in texts for words in sentences])
    ends = np.cumsum([len(sentences) for _, sentences in texts])
    for (measured, _), own in zip(texts, np.split(found, ends[:-1]), strict=True):
        measured.statistics["sense"] = averaged(own)


def _measure_own_style(rows: Mapping[str, _StyleResult], judge: Judge) -> None:
    for style, row in rows.items():
        for measured, sentences in ((row.model, row.corpus.written), (row.human, row.corpus.human)):
            if sentences:
                first = Classification(judge, sentences).comes_first(style)
                measured.statistics["own_style"] = averaged(first)


def _measure_perplexity(
    rows: Mapping[str, _StyleResult], load: Callable[[str], TrigramModel]
) -> None:
    for style, row in rows.items():
        model = load(style)
        row.model.statistics["ppl"] = perplexity_statistics(model, row.corpus.written)
        if row.corpus.human:
            row.human.statistics["ppl"] = perplexity_statistics(model, row.corpus.human)


def _measure_relevance(
    rows: Sequence[_StyleResult], score: PairScorer, unstyled: Mapping[str, str]
) -> None:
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


def _measure_style_accuracy(
    rows: Mapping[str, _StyleResult],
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


def _pool(whole: _StyleResult, parts: Sequence[_StyleResult], metric: Metric) -> None:
    """Joins the styles' rows. A caption keeps the class and perplexity that it has in its style."""
    if reasons := [p.model.unavailable[metric] for p in parts if metric in p.model.unavailable]:
        whole.model.unavailable[metric] = reasons[0]
        return
    whole.model.statistics[metric] = np.vstack([part.model.statistics[metric] for part in parts])
    if human := [part.human.statistics[metric] for part in parts if part.corpus.human]:
        whole.human.statistics[metric] = np.vstack(human)
    if metric in parts[0].judges:
        known = [a for part in parts if (a := part.judges[metric]["accuracy"]) is not None]
        whole.judges[metric] = {"accuracy": fmean(known) if known else None}


def _details(row: _StyleResult, training_texts: set[str], training: Sentences) -> dict[str, Any]:
    """What details.json holds for one style."""
    corpus, human = row.corpus, {}
    if corpus.human:
        human = (
            row.human.scores()
            | variety(corpus.human, training_texts)
            | wording(corpus.human, training)
        )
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


def _warn_of_unavailable(per_caption: Mapping[str, CaptionStatistics]) -> None:
    """One warning for each reason, however many styles and metrics it concerns."""
    cases: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for style, measured in per_caption.items():
        for metric, reason in measured.unavailable.items():
            cases[reason].append((metric, style))
    for reason, found in cases.items():
        metrics, styles = (list(dict.fromkeys(column)) for column in zip(*found, strict=True))
        where = ", ".join(styles[:3]) + (f" and {len(styles) - 3} more" if len(styles) > 3 else "")
        scope = "" if len(styles) == len(per_caption) else f" for {where}"
        say = log.info if reason in (FOR_ENGLISH, NO_PHOTOS) else log.warning  # no faults
        say("%s unavailable%s: %s", ", ".join(metrics), scope, reason)
