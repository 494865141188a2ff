"""SACO's first phase (Eq. 15): the caption loss, and two contrasts on retrieved examples.

The paper contrasts every triplet. In a small network that starts from nothing, the contrasts'
gradients then drown the caption's, so `contrast_weight` can scale both down, and `anchor_share` can
estimate them from a share of each batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from inspect import isfunction
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from stylecap import team
from stylecap.errors import StylecapError
from stylecap.retrieval.index import Floats, Rows, TripletIndex
from stylecap.retrieval.mining import NONE, Examples, Miner
from stylecap.retrieval.object_index import indexed_triplets, load_object_index
from stylecap.saco import own_losses
from stylecap.saco.batches import Batch, described, draw_anchors, with_examples
from stylecap.saco.encoder import pooled_visual, style_feature
from stylecap.saco.losses import comp, contrast, pointwise
from stylecap.saco.network import Saco, WordVectors
from stylecap.saco.own_losses import Pass
from stylecap.saco.settings import SacoSettings, SacoTrainSettings
from stylecap.store.files import write_json
from stylecap.store.grids import GridBatch, Grids
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.store.results import Request
from stylecap.text.detokenize import as_written
from stylecap.training.likelihood import caption_loss, force
from stylecap.training.loop import train
from stylecap.training.mixing import stylized_validation
from stylecap.training.photo_task import PhotoTask
from stylecap.training.references import CiderValidation
from stylecap.training.run import Run
from stylecap.training.task import Epoch

EMBEDDING_BATCH = 256
WATCHED = 3  # triplets whose examples are noted in every epoch


class SacoTraining(PhotoTask[Batch]):
    network: Saco
    settings: SacoTrainSettings

    def __init__(
        self,
        network: Saco,
        triplets: Sequence[Caption],
        grids: Grids,
        index: TripletIndex,
        validation: CiderValidation,
        saco: SacoSettings,
        settings: SacoTrainSettings,
    ) -> None:
        super().__init__([Request(str(c.image), c.style) for c in triplets], grids, validation)
        self.network, self.triplets, self.index = network, triplets, index
        self.saco, self.settings = saco, settings
        scale = settings.contrast_weight or settings.anchor_share
        self.weights = {"caption": 1.0, "svc": scale * saco.alpha, "stc": scale * saco.beta}
        self.own_losses = {name: _own_loss(name, [*self.weights, "loss"]) for name in saco.losses}
        self.weights = {**self.weights, **saco.losses}
        self.captions = [network.vocabulary.encode(as_written(row)) for row in triplets]
        self.photos, self.styles = (
            np.unique(column, return_inverse=True)[1] for column in zip(*self.requests, strict=True)
        )

    def plan(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        if self.saco.alpha == self.saco.beta == 0:
            return Epoch([Batch(batch.rows, batch.crop_seed) for batch in self.batches(rng)])
        if epoch > 0:
            self.index = self._rebuilt_index()
        return team.decide(lambda: self._mined(epoch, rng))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        rows = batch.needed()
        seen = self._pass(rows, batch.read(self.requests, self.grids))
        own = seen.first(len(batch))
        _, targets, real = own.forced
        logits = own.decoder.logits_of(own.states, own.pairs, real)
        terms = {"caption": caption_loss(logits, targets, real, self.settings.label_smoothing)}
        terms |= {name: loss(own) for name, loss in self.own_losses.items()}
        return terms | self._contrasts(seen, rows, batch.examples) if batch.examples else terms

    def share(self, part: Batch, batch: Batch, loss: str) -> float:
        if loss in ("svc", "stc") and part.examples and batch.examples:
            return len(part.examples.anchors) / len(batch.examples.anchors)
        return len(part) / len(batch)

    def _mined(self, epoch: int, rng: np.random.Generator) -> Epoch[Batch]:
        plain = self.batches(rng)
        anchors = [draw_anchors(batch, self.settings.anchor_share, rng) for batch in plain]
        watched = self._watched()
        searched = np.concatenate([*anchors, watched])
        miner = Miner(self.index, self.photos, self.styles, searched, epoch, self.saco, rng)
        batches = [with_examples(*pair, miner) for pair in zip(plain, anchors, strict=True)]
        figures = miner.figures()
        notes = described(miner.pick(watched, plain[0].rows), miner, self.triplets)
        return Epoch(batches, figures, notes)

    def _watched(self) -> Rows:
        """Always the same few: stylized and with objects, if there are such."""
        stylized = np.array([style != FACTUAL for _, style in self.requests])
        merit = stylized.astype(int) + self.index.vectors[:, : self.index.classes].any(axis=1)
        return np.random.default_rng(0).permutation(np.flatnonzero(merit == merit.max()))[:WATCHED]

    def _contrasts(self, seen: Pass, rows: Rows, examples: Examples) -> dict[str, Tensor]:
        place = np.full(len(self.requests) + 1, NONE)  # the spare last entry keeps NONE as NONE
        place[rows] = np.arange(len(rows))
        anchors, positives, negatives = (
            torch.from_numpy(place[part]).to(seen.pairs)
            for part in (examples.anchors, examples.positives, examples.negatives)
        )

        def pull(vectors: Tensor) -> Tensor:
            return contrast(vectors, anchors, positives, negatives, self.saco.tau)

        r, s = (f(seen.encoded).index_select(0, seen.pairs) for f in (pooled_visual, style_feature))
        h = self.network.triplet_vectors(seen.states, seen.forced.real)
        terms = {"svc": pull(r) + pull(s)}  # Eq. 5
        if self.saco.triplet_loss == "contrastive":
            return terms | {"stc": pull(h)}  # Eq. 10
        # A mismatched triplet is the anchor's photo and style with its first negative's caption.
        anchors, others = anchors[negatives[:, 0] != NONE], negatives[negatives[:, 0] != NONE, 0]
        if len(anchors) == 0:
            return terms
        tokens, real = seen.forced.tokens[others], seen.forced.real[others]
        states = seen.decoder.states(seen.pairs[anchors], tokens, real)
        mismatched = self.network.triplet_vectors(states, real)
        scores = self.network.match(torch.stack([h.index_select(0, anchors), mismatched])).float()
        rival = pointwise if self.saco.triplet_loss == "pointwise" else comp
        return terms | {"stc": rival(*scores)}

    def _pass(self, rows: Rows, grids: GridBatch) -> Pass:
        network, requests = self.network, [self.requests[row] for row in rows]
        distinct = {request: i for i, request in enumerate(dict.fromkeys(requests))}
        pairs = torch.tensor([distinct[request] for request in requests], device=network.device)
        encoded = network.encode(list(distinct), grids)
        forced = force([self.captions[row] for row in rows], network.vocabulary.start, pairs.device)
        decoder = network.decoder(encoded, network.matches(list(distinct), grids))
        states = decoder.states(pairs, forced.tokens, forced.real)
        return Pass(decoder, encoded, pairs, forced, states)

    def _rebuilt_index(self) -> TripletIndex:
        """The index of Eq. 12 and 13's vectors as the network now has them."""
        count, size = len(self.requests), self.settings.micro_batch or EMBEDDING_BATCH
        chunks = np.split(np.arange(count), range(size, count, size))
        embedded = team.share_out(self._embed, chunks, "embedding triplets")
        return self.index.with_embeddings(*np.concatenate(embedded, axis=1))

    def _embed(self, rows: Rows) -> Floats:
        seen = self._pass(rows, self.grids.of([self.requests[row] for row in rows]))
        roi = pooled_visual(seen.encoded)[seen.pairs].float()
        triplet = self.network.triplet_vectors(seen.states, seen.forced.real)
        return torch.stack([roi, triplet]).cpu().numpy()


def _own_loss(name: str, taken: Sequence[str]) -> Callable[[Pass], Tensor]:
    function = getattr(own_losses, name, None)
    if name in taken or not isfunction(function) or function.__module__ != own_losses.__name__:
        cause = "is the name of one of SACO's own" if name in taken else "is not a function there"
        raise StylecapError(f"saco.losses names the losses of saco/own_losses.py: `{name}` {cause}")
    return function


@dataclass(frozen=True)
class IndexFiles:
    objects: Path  # read: the first epoch's index
    rows: Path  # read: what its rows stand for
    last: Path  # written: the last epoch's index
    mining: Path  # written: each epoch's figures
    examples: Path  # written: what each epoch mined for a few triplets


def train_saco(
    captions: Sequence[Caption],
    grids: Grids,
    files: IndexFiles,
    saco: SacoSettings,
    settings: SacoTrainSettings,
    run: Run,
    vectors_of: WordVectors | None = None,
) -> Saco:
    triplets = indexed_triplets(captions, files.rows)
    index = load_object_index(files.objects, files.rows, triplets)
    network = Saco.untrained(saco.network, triplets, grids, vectors_of).to_train(run.dtype)
    validation = stylized_validation(captions, network.styles, run.settings.val_size)
    task = SacoTraining(network, triplets, grids, index, validation, saco, settings)
    progress = train(task, settings, run)
    task.index.save(files.last)
    write_json(files.mining, progress.plans)
    write_json(files.examples, progress.notes)
    return network
