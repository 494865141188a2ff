"""What the tasks that caption photos in a style have in common."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from stylecap.config import GREEDY, CiderFinetuneSettings, MixedLikelihoodSettings
from stylecap.decode.search import write_captions
from stylecap.eval.cider import CiderD
from stylecap.hardware import pinned
from stylecap.lm.decoder import Decoder
from stylecap.store.cache import fixed_subset
from stylecap.store.grids import GridBatch, Grids
from stylecap.store.manifest import FACTUAL, Caption, Request
from stylecap.text.words import scored_words
from stylecap.train.rewards import Reward
from stylecap.train.task import Task, Validation

log = logging.getLogger(__name__)


# Reference captions as training uses them: for the rewards, and to validate.


SAMPLES_IN_LOG = 3
FEWEST_DOCUMENTS = 100  # among a handful, CIDEr finds no n-gram rare, and every caption scores 0


def references_of(captions: Iterable[Caption]) -> dict[Request, list[str]]:
    """The texts of each photo and style."""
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
        spare = fixed_subset(training, max(0, FEWEST_DOCUMENTS - len(self._requests)))
        documents = [list(map(scored_words, training[key])) for key in spare]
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


# The order of an epoch, and its mix of factual and stylized examples.


Rows = NDArray[np.int64]


@dataclass(frozen=True)
class PhotoBatch:
    """Rows of a list of photos with styles."""

    rows: Rows
    crop_seed: int
    grids: GridBatch | None = None  # once they are read

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, examples: slice) -> Self:
        return replace(self, rows=self.rows[examples])

    def needed(self) -> Rows:
        """The rows whose photos a step reads."""
        return self.rows

    def read(self, requests: Sequence[Request], grids: Grids) -> GridBatch:
        return self.grids or grids.of([requests[row] for row in self.needed()], self.crop_seed)

    def loaded(self, requests: Sequence[Request], grids: Grids, device: torch.device) -> Self:
        photos, cells = self.read(requests, grids)
        return replace(self, grids=GridBatch(photos, pinned(cells, device)))


def mixed_batches(
    examples: Sequence[Request], factual_share: float | None, size: int, rng: np.random.Generator
) -> list[PhotoBatch]:
    """Every stylized example once, and factual ones up to their share (None: all).

    A photo's examples stay together, so that a batch reads and projects each photo once.
    """
    is_factual = np.array([style == FACTUAL for _, style in examples])
    factual, stylized = rng.permutation(np.flatnonzero(is_factual)), np.flatnonzero(~is_factual)
    if factual_share is not None and len(factual) and len(stylized):
        factual = factual[: round(len(stylized) * factual_share / (1 - factual_share))]
    rows = np.concatenate([stylized, factual])
    names, photos = np.unique([photo for photo, _ in examples], return_inverse=True)
    rows = rows[rng.permutation(len(names))[photos[rows]].argsort(kind="stable")]
    batches = np.split(rows, range(size, len(rows), size))
    return list(map(PhotoBatch, batches, rng.integers(2**32, size=len(batches)).tolist()))


def stylized_validation(
    captions: Sequence[Caption], styles: Sequence[str], size: int
) -> CiderValidation:
    """Checkpoints are chosen on the stylized captions, if validation photos have any."""
    validated = {c.style for c in captions if c.split == "val" and c.image} & set(styles)
    chosen = set(styles) - {FACTUAL} if validated - {FACTUAL} else set(styles)
    return CiderValidation([caption for caption in captions if caption.style in chosen], size)


Batch = TypeVar("Batch", bound=PhotoBatch)


class PhotoNetwork(Protocol):
    """A torch module that captions photos in a style."""

    styles: list[str]

    def read(self, requests: Sequence[Request], grids: GridBatch) -> Decoder: ...


class PhotoTask(Task[Batch]):
    network: PhotoNetwork
    settings: MixedLikelihoodSettings | CiderFinetuneSettings

    def __init__(
        self, requests: Sequence[Request], grids: Grids, validation: CiderValidation
    ) -> None:
        super().__init__()
        self.requests, self.grids, self.validation = requests, grids, validation

    def batches(self, rng: np.random.Generator) -> list[PhotoBatch]:
        settings = self.settings
        return mixed_batches(self.requests, settings.factual_share, settings.batch_size, rng)

    def load(self, part: Batch, device: torch.device) -> Batch:
        return part.loaded(self.requests, self.grids, device)

    def decoder(self, batch: Batch) -> Decoder:
        requests = [self.requests[row] for row in batch.rows]
        return self.network.read(requests, batch.read(self.requests, self.grids))

    def read(self, requests: Sequence[Request]) -> Decoder:
        return self.network.read(requests, self.grids.of(requests))

    def validate(self) -> Validation:
        return self.validation(self.read)
