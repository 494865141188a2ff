"""BLEU, METEOR, ROUGE-L and CIDEr as coco-caption computes them, after its PTB tokenizer."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from stylecap.errors import UnavailableError
from stylecap.metrics.java import find_java, meteor_scores, ptb_tokenize
from stylecap.metrics.settings import Metric

log = logging.getLogger(__name__)

KEYS = ("bleu1", "bleu2", "bleu3", "bleu4", "meteor", "rouge_l", "cider")


class Item(NamedTuple):
    candidate: str
    references: Sequence[str]


def score_corpora(
    corpora: Mapping[str, Sequence[Item]], metrics: Collection[Metric]
) -> dict[str, dict[str, float]]:
    """Each named corpus's scores, x100. Java starts once for all of them.

    A metric that cannot be computed is left out, with a warning that says why.
    """
    scores: dict[str, dict[str, float]] = {name: {} for name in corpora}
    if not metrics or not any(corpora.values()):
        return scores
    try:
        java = find_java()
        corpora = _tokenize(java, corpora)
    except UnavailableError as error:
        log.warning("Left out %s: %s", ", ".join(metrics), error)
        return scores

    for name, items in corpora.items():
        scores[name] = _python_scores(name, items, metrics)
    if "meteor" in metrics and corpora:
        try:
            for name, value in zip(corpora, meteor_scores(java, [*corpora.values()]), strict=True):
                scores[name]["meteor"] = value
        except UnavailableError as error:
            log.warning("Left out meteor: %s", error)
    return {
        name: {key: 100 * float(found[key]) for key in KEYS if key in found}
        for name, found in scores.items()
    }


def _tokenize(java: str, corpora: Mapping[str, Sequence[Item]]) -> dict[str, list[Item]]:
    """Also drops references without a word, which an empty caption would match perfectly."""
    texts = sorted(
        {
            t
            for items in corpora.values()
            for item in items
            for t in (item.candidate, *item.references)
        }
    )
    tokens = dict(zip(texts, ptb_tokenize(java, texts), strict=True))
    tokenized = {}
    for name, items in corpora.items():
        kept = [
            Item(tokens[item.candidate], references)
            for item in items
            if (references := [tokens[text] for text in item.references if tokens[text]])
        ]
        if len(kept) < len(items):
            lost = len(items) - len(kept)
            log.warning("%s: %d captions are not scored: their references hold no word", name, lost)
        if kept:
            tokenized[name] = kept
    return tokenized


def _python_scores(
    name: str, items: Sequence[Item], metrics: Collection[Metric]
) -> dict[str, float]:
    references = {i: list(item.references) for i, item in enumerate(items)}
    candidates = {i: [item.candidate] for i, item in enumerate(items)}
    scores: dict[str, float] = {}
    if "bleu" in metrics:
        values = Bleu(4).compute_score(references, candidates, verbose=0)[0]
        scores |= {f"bleu{n}": value for n, value in enumerate(values, start=1)}
    if "rouge_l" in metrics:
        scores["rouge_l"] = Rouge().compute_score(references, candidates)[0]
    if "cider" in metrics and len(items) > 1:
        scores["cider"] = Cider().compute_score(references, candidates)[0]
    elif "cider" in metrics:
        log.warning("Left out cider for %s: with one photo, every n-gram's weight is 0", name)
    return scores
