"""Validation by CIDEr, which chooses the checkpoint of every network that captions photos."""

import logging
from collections.abc import Callable, Iterable, Sequence

from stylecap.config import GREEDY
from stylecap.decode.search import write_captions
from stylecap.eval.cider import CiderD
from stylecap.lm.decoder import Decoder
from stylecap.store.cache import fixed_subset
from stylecap.store.manifest import FACTUAL, Caption, Request
from stylecap.text.words import scored_words
from stylecap.train.rewards import Reward
from stylecap.train.task import Validation

log = logging.getLogger(__name__)

SAMPLES_IN_LOG = 3
MIN_DOCUMENTS = 100  # among a handful, CIDEr finds no n-gram rare, and every caption scores 0


def references_of(captions: Iterable[Caption]) -> dict[Request, list[str]]:
    """The reference captions of each photo and style."""
    references: dict[Request, list[str]] = {}
    for caption in captions:
        if caption.image is not None:
            references.setdefault(Request(caption.image, caption.style), []).append(caption.text)
    return dict(sorted(references.items()))


class CiderValidation:
    """Scores greedy captions of validation photos against their references."""

    def __init__(self, captions: Sequence[Caption], size: int) -> None:
        references = references_of(caption for caption in captions if caption.split == "val")
        training = references_of(caption for caption in captions if caption.split == "train")
        if not references:
            log.warning(
                "no validation photo has a caption in a style that is being trained, so training "
                "photos choose the checkpoint: raise `data.val_share`, or add such photos"
            )
            references, training = training, {}
        self._requests = fixed_subset(references, size)
        self._references = [list(map(scored_words, references[key])) for key in self._requests]
        padding = fixed_subset(training, max(0, MIN_DOCUMENTS - len(self._requests)))
        documents = [list(map(scored_words, training[key])) for key in padding]
        self._cider = CiderD(self._references + documents)

    def __call__(
        self, read: Callable[[Sequence[Request]], Decoder], style: Reward[Request] | None = None
    ) -> Validation:
        """A reward for `style` counts towards the score, as it does in training."""
        captions = write_captions(read, self._requests, GREEDY)
        scores = self._cider.scores(list(map(scored_words, captions)), self._references)
        cider = 100 * float(scores.mean())
        shown = zip(self._requests[:SAMPLES_IN_LOG], captions, strict=False)
        samples = [f"{photo}, {style}: {caption}" for (photo, style), caption in shown]
        if style is None:
            return Validation(cider, {"cider": cider}, samples)
        styled = 100 * float(style.score(self._requests, captions).mean())
        return Validation(cider + style.weight * styled, {"cider": cider, "cls": styled}, samples)


def stylized_validation(
    captions: Sequence[Caption], styles: Sequence[str], size: int
) -> CiderValidation:
    """Checkpoints are chosen on the stylized captions, if validation photos have any."""
    validated = {c.style for c in captions if c.split == "val" and c.image} & set(styles)
    chosen = set(styles) - {FACTUAL} if validated - {FACTUAL} else set(styles)
    return CiderValidation([caption for caption in captions if caption.style in chosen], size)
