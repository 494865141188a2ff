"""How well captions match their references: coco-caption's metrics, and the tuple F-score.

A metric that cannot run is never 0: it is recorded as unavailable, with the reason.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np
from pycocoevalcap.bleu.bleu_scorer import cook_refs, cook_test
from pycocoevalcap.rouge.rouge import Rouge

from stylecap.config import COCO_METRICS, Metric
from stylecap.eval.cider import CiderD
from stylecap.eval.coco import find_java, meteor_statistics, ptb_tokenize, spice_scores
from stylecap.eval.files import Prediction
from stylecap.eval.statistics import CaptionStatistics, averaged, unless_unavailable
from stylecap.text.language import CHINESE, LATIN, main_script
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.words import scored_words

CONTENT_METRICS: tuple[Metric, ...] = (*COCO_METRICS, "tuple_f")
ENGLISH_ONLY: tuple[Metric, ...] = ("meteor", "spice")
FOR_ENGLISH = "it exists only for English"
FOR_PARSED = "its parser exists only for English and Chinese"

CaptionAndReferences = tuple[str, tuple[str, ...]]
GraphsOf = Callable[[Sequence[str]], list[SceneGraph]]  # from sentences to their scene graphs
Tuples = set[tuple[str, ...]]  # (object,), (object, attribute) and (subject, predicate, object)


def content_statistics(
    corpora: Mapping[str, Sequence[Prediction]],
    metrics: Collection[Metric],
    scene_graphs: GraphsOf,
) -> dict[str, CaptionStatistics]:
    """The statistics of each named corpus. A back end starts once for all, and only if needed."""
    wanted = [metric for metric in CONTENT_METRICS if metric in metrics]
    per_caption = {
        name: CaptionStatistics([item.photo for item in items]) for name, items in corpora.items()
    }
    pairs: dict[str, list[CaptionAndReferences]] = {}
    for name, items in corpora.items():
        if all(item.references for item in items):
            pairs[name] = [(item.caption, item.references) for item in items]
        else:
            per_caption[name].unavailable |= dict.fromkeys(wanted, "there are no references")

    scored = {name: per_caption[name] for name in pairs}
    script = main_script(text for some in pairs.values() for _, rest in some for text in rest)
    coco = [metric for metric in wanted if metric in COCO_METRICS]
    if script != LATIN:
        for measured in scored.values():
            measured.unavailable |= {
                metric: FOR_ENGLISH for metric in coco if metric in ENGLISH_ONLY
            }
        coco = [metric for metric in coco if metric not in ENGLISH_ONLY]
    if pairs and coco:
        with unless_unavailable(scored, *coco):
            _measure_coco(scored, pairs, coco, script)
    if "tuple_f" in wanted and script not in (LATIN, CHINESE):
        for measured in scored.values():
            measured.unavailable["tuple_f"] = FOR_PARSED
    elif pairs and "tuple_f" in wanted:
        _measure(
            scored, pairs, "tuple_f", lambda some: averaged(tuple_f_scores(scene_graphs, some))
        )
    return per_caption


def _measure_coco(
    per_caption: Mapping[str, CaptionStatistics],
    pairs: Mapping[str, Sequence[CaptionAndReferences]],
    metrics: Iterable[Metric],
    script: str,
) -> None:
    texts = sorted({t for some in pairs.values() for first, rest in some for t in (first, *rest)})
    if script == LATIN:
        tokens = dict(zip(texts, ptb_tokenize(find_java(), texts), strict=True))
    else:
        tokens = {text: " ".join(scored_words(text)) for text in texts}
    tokenized = {
        name: [(tokens[caption], tuple(tokens[t] for t in rest)) for caption, rest in some]
        for name, some in pairs.items()
    }
    measures: dict[Metric, Callable[[Sequence[CaptionAndReferences]], np.ndarray]] = {
        "bleu": _bleu,
        "meteor": lambda some: meteor_statistics(find_java(), some),
        "rouge_l": _rouge_l,
        "spice": lambda some: averaged(spice_scores(some)),
    }
    for metric in metrics:
        if metric in measures:
            _measure(per_caption, tokenized, metric, measures[metric])
        else:
            for name, measured in per_caption.items():
                _measure_cider(measured, tokenized[name])


def _measure(
    per_caption: Mapping[str, CaptionStatistics],
    pairs: Mapping[str, Sequence[CaptionAndReferences]],
    metric: Metric,
    measure: Callable[[Sequence[CaptionAndReferences]], np.ndarray],
) -> None:
    """Measures each distinct pair once, whichever corpora hold it."""
    distinct = sorted({pair for some in pairs.values() for pair in some})
    rows = {pair: row for row, pair in enumerate(distinct)}
    with unless_unavailable(per_caption, metric):
        statistics = measure(distinct)
        for name, measured in per_caption.items():
            measured.statistics[metric] = statistics[[rows[pair] for pair in pairs[name]]]


def _measure_cider(measured: CaptionStatistics, pairs: Sequence[CaptionAndReferences]) -> None:
    """CIDEr is measured for each corpus apart, since the corpus gives the n-grams their weights."""
    if len(pairs) == 1:
        measured.unavailable["cider"] = "with one photo, every n-gram's weight is 0"
        return
    references = [[text.split() for text in texts] for _, texts in pairs]
    captions = [caption.split() for caption, _ in pairs]
    measured.statistics["cider"] = averaged(CiderD(references).scores(captions, references))


def _bleu(pairs: Sequence[CaptionAndReferences]) -> np.ndarray:
    """Each caption's reference length, and its written and matched n-grams for n of 1 to 4."""
    counts = (cook_test(caption, cook_refs(references), "closest") for caption, references in pairs)
    return np.array([[c["reflen"], *c["guess"], *c["correct"]] for c in counts], float)


def _rouge_l(pairs: Sequence[CaptionAndReferences]) -> np.ndarray:
    """An empty caption is a miss, even of a reference that the tokenizer has emptied."""
    score = Rouge().calc_score
    return averaged(np.array([score([text], rest) if text else 0 for text, rest in pairs]))


def tuple_f_scores(
    scene_graphs: GraphsOf, pairs: Sequence[tuple[str, Sequence[str]]]
) -> np.ndarray:
    """`tuple_f` is SPICE's F-score, but over our own scene graphs and with no synonyms.

    Each caption's tuples are compared with those of all of its references together.
    """
    texts = sorted({text for caption, references in pairs for text in (caption, *references)})
    tuples = dict(zip(texts, map(graph_tuples, scene_graphs(texts)), strict=True))
    return np.array(
        [
            f1(tuples[caption], {found for text in references for found in tuples[text]})
            for caption, references in pairs
        ]
    )


def graph_tuples(graph: SceneGraph) -> Tuples:
    named = graph.named()
    return {(o,) for o in graph.objects} | set(map(tuple, named["attributes"] + named["relations"]))


def f1(found: Tuples, wanted: Tuples) -> float:
    return 2 * len(found & wanted) / max(1, len(found) + len(wanted))
