"""The rewards of self-critical batches at the `cpu` size, from strings to scores.

Other captions of the same photo stand in for its samples, which gives them a realistic overlap.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from pycocoevalcap.cider.cider_scorer import CiderScorer

from benchmarks.races.race import Race, Run, captions, cpu_params, within
from stylecap.eval.cider import CiderD
from stylecap.store.manifest import Request
from stylecap.text.words import scored_words
from stylecap.train.batches import mixed_batches
from stylecap.train.validation import references_of

BATCHES = 100


def material() -> tuple[dict[Request, list[str]], list[list[tuple[Request, str]]]]:
    """Every reference, and batches of samples, all as words joined by spaces."""
    settings, rng = cpu_params().saco_finetune, np.random.default_rng(0)
    found = references_of(caption for caption in captions() if caption.split == "train")
    references = {key: [" ".join(scored_words(t)) for t in texts] for key, texts in found.items()}
    requests = list(references)
    of_photo: dict[str, list[str]] = defaultdict(list)
    for (photo, _), texts in references.items():
        of_photo[photo] += texts
    batches = mixed_batches(requests, settings.factual_share, settings.batch_size, rng)[:BATCHES]
    return references, [
        [
            (requests[row], str(text))
            for row in batch.rows
            for text in rng.choice(of_photo[requests[row].photo], settings.samples)
        ]
        for batch in batches
    ]


def pycocoevalcap() -> Run:
    references, batches = material()
    whole = CiderScorer()
    for texts in references.values():
        whole += (None, texts)
    whole.compute_doc_freq()

    class AsManyAsAll(list[Any]):
        """It takes the number of documents from the length of its list of references."""

        def __len__(self) -> int:
            return len(references)

    def score(batch: list[tuple[Request, str]]) -> Any:
        scorer = CiderScorer()
        for key, text in batch:
            scorer += (text, references[key])
        scorer.document_frequency, scorer.crefs = (
            whole.document_frequency,
            AsManyAsAll(scorer.crefs),
        )
        return scorer.compute_cider()

    return lambda: np.concatenate(list(map(score, batches)))


def our_reward() -> Run:
    references, batches = material()
    words = {key: [text.split() for text in texts] for key, texts in references.items()}
    cider = CiderD(words.values())

    def score(batch: list[tuple[Request, str]]) -> Any:
        return cider.scores([text.split() for _, text in batch], [words[key] for key, _ in batch])

    return lambda: np.concatenate(list(map(score, batches)))


def same_scores(expected: Any, found: Any) -> dict[str, float]:
    return within("score error", float(abs(expected - found).max()), 1e-6)


CIDER_REWARD = Race(
    "pycocoevalcap's CIDEr, with the same document frequencies",
    f"{BATCHES} batches of 160 captions",
    *(pycocoevalcap, our_reward, same_scores),
    must=20,
    aim=50,
)
