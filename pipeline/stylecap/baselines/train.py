"""Cross-entropy training of a baseline, on the batches that SACO would get, and of Up-Down.

A baseline's second phase is SACO's: self-critical training on CIDEr.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from stylecap.baselines.model import Baseline
from stylecap.baselines.updown import FeatureReader, ImageFeatures, UpDown
from stylecap.batching import in_batches, shuffled_batches
from stylecap.config import BaselineSettings, Kind, MixedLikelihoodSettings, UpDownSettings
from stylecap.errors import StylecapError
from stylecap.hardware import pinned
from stylecap.lm.decoder import likelihood_loss
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL, Caption, Request
from stylecap.text.vocabulary import Vocabulary
from stylecap.train.batches import PhotoBatch
from stylecap.train.captioning import PhotoTask
from stylecap.train.loop import train
from stylecap.train.run import TrainingRun
from stylecap.train.task import Epoch, Task, Validation
from stylecap.train.validation import CiderValidation, references_of, stylized_validation

CAPTIONS_TOGETHER = 2  # of one photo in a batch of Up-Down's, which then reads the photo once

Pair = tuple[str, list[int]]  # a photo and a caption


class BaselineTraining(PhotoTask[PhotoBatch]):
    settings: MixedLikelihoodSettings

    def __init__(
        self,
        network: Baseline,
        triplets: Sequence[Caption],
        grids: Grids,
        validation: CiderValidation,
        settings: MixedLikelihoodSettings,
    ) -> None:
        super().__init__([Request(str(c.image), c.style) for c in triplets], grids, validation)
        self.network, self.settings, self.weights = network, settings, {"caption": 1.0}
        self.captions = [network.vocabulary.encode(row.text) for row in triplets]

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[PhotoBatch]:
        return Epoch(self.batches(rng))

    def forward(self, batch: PhotoBatch) -> dict[str, Tensor]:
        captions, smoothing = [self.captions[i] for i in batch.rows], self.settings.label_smoothing
        return {"caption": likelihood_loss(self.decoder(batch), captions, smoothing)}


def train_baseline(
    kind: Kind,
    captions: Sequence[Caption],
    grids: Grids,
    baseline: BaselineSettings,
    settings: MixedLikelihoodSettings,
    run: TrainingRun,
) -> Baseline:
    triplets = [caption for caption in captions if caption.split == "train" and caption.image]
    if not triplets:
        raise StylecapError("the baselines need training photos with captions")
    vocabulary = Vocabulary.of_corpus((row.text for row in triplets), baseline.network.min_count)
    styles = sorted({row.style for row in triplets})
    network = Baseline(kind, baseline.network, vocabulary, styles, grids.settings, grids.width)
    validation = stylized_validation(captions, styles, run.settings.val_size)
    train(BaselineTraining(network, triplets, grids, validation, settings), settings, run)
    return network


@dataclass(frozen=True)
class UpDownBatch:
    pairs: Sequence[Pair]
    crop_seed: int
    features: ImageFeatures | None = None  # of its distinct photos, sorted by name, once read

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, examples: slice) -> "UpDownBatch":
        return UpDownBatch(self.pairs[examples], self.crop_seed)


class UpDownTraining(Task[UpDownBatch]):
    """Trains on the factual captions of photos."""

    def __init__(
        self,
        factual: Sequence[Caption],
        reader: FeatureReader,
        settings: UpDownSettings,
        val_size: int,
    ) -> None:
        super().__init__()
        references = references_of(caption for caption in factual if caption.split == "train")
        if not references:
            raise StylecapError(
                "MemCap needs training photos with factual captions, from which it learns to see. "
                "Add some, or switch it off with `methods.memcap: []`."
            )
        texts = (text for texts in references.values() for text in texts)
        vocabulary = Vocabulary.of_corpus(texts, settings.network.min_count)
        self.network = UpDown(settings.network, vocabulary, reader.source, reader.width)
        self.reader, self.settings, self.weights = reader, settings, {"caption": 1.0}
        self.pairs = [
            [(photo, vocabulary.encode(text)) for text in sorted(texts)]
            for (photo, _), texts in references.items()
        ]
        self.validation = CiderValidation(factual, val_size)

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[UpDownBatch]:
        shuffled = (shuffled_batches(pairs, CAPTIONS_TOGETHER, rng) for pairs in self.pairs)
        groups = [group for own in shuffled for group in own]
        ordered = [pair for i in rng.permutation(len(groups)) for pair in groups[i]]
        batches = in_batches(ordered, self.settings.batch_size)
        return Epoch([UpDownBatch(pairs, int(rng.integers(2**32))) for pairs in batches])

    def load(self, part: UpDownBatch, device: torch.device) -> UpDownBatch:
        vectors, counts = self.reader.read(sorted({p for p, _ in part.pairs}), part.crop_seed)
        return replace(part, features=ImageFeatures(pinned(vectors, device), counts))

    def forward(self, batch: UpDownBatch) -> dict[str, Tensor]:
        photos, inputs = np.unique([photo for photo, _ in batch.pairs], return_inverse=True)
        features = batch.features or self.reader.read(photos.tolist(), batch.crop_seed)
        decoder = self.network.read(features)
        decoder.keep(torch.from_numpy(inputs).to(decoder.device))
        captions = [caption for _, caption in batch.pairs]
        return {"caption": likelihood_loss(decoder, captions, self.settings.label_smoothing)}

    def validate(self) -> Validation:
        read = self.reader.read
        return self.validation(lambda batch: self.network.read(read([photo for photo, _ in batch])))


def train_updown(
    captions: Sequence[Caption], reader: FeatureReader, settings: UpDownSettings, run: TrainingRun
) -> UpDown:
    factual = [caption for caption in captions if caption.style == FACTUAL]
    task = UpDownTraining(factual, reader, settings, run.settings.val_size)
    train(task, settings, run)
    return task.network
