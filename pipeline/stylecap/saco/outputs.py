"""What a forward pass makes of some triplets. Every loss reads it, a user's own included."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from stylecap.lm.decoder import TeacherForced, teacher_forcing
from stylecap.lm.gpt2 import Gpt2Decoder
from stylecap.lm.prefix import PrefixDecoder
from stylecap.saco.model import Saco
from stylecap.store.grids import GridBatch
from stylecap.store.manifest import Request


class Outputs(NamedTuple):
    decoder: Gpt2Decoder | PrefixDecoder
    encoded: Tensor  # [pairs, cells + 1, width]: [V^s; s^v] of each distinct photo and style
    pairs: Tensor  # [rows]: each triplet's place in `encoded`
    forced: TeacherForced  # the captions' tokens, targets and mask
    states: Tensor  # [rows, T, width]: Eq. 6's h_i


class Pass(Outputs):
    """The five outputs, which it unpacks into, and what they were computed from."""

    photos: Sequence[str]  # each row's photo id
    styles: Sequence[str]
    style_ids: Tensor  # [rows]: places in the network's `styles`
    epoch: int = 0  # counted from 0
    mined: "Mined | None" = None  # None if no row is an anchor

    @classmethod
    def of(
        cls,
        network: Saco,
        requests: Sequence[Request],
        captions: Sequence[Sequence[int]],
        grids: GridBatch,
    ) -> "Pass":
        """Encodes each distinct photo and style once, and decodes by teacher forcing."""
        distinct = {request: i for i, request in enumerate(dict.fromkeys(requests))}
        pairs = torch.tensor([distinct[request] for request in requests], device=network.device)
        encoded = network.encode(list(distinct), grids)
        forced = teacher_forcing(captions, network.vocabulary.start, pairs.device)
        decoder = network.decoder(encoded, network.source(list(distinct), grids))
        states = decoder.states(pairs, forced.tokens, forced.mask)
        outputs = cls(decoder, encoded, pairs, forced, states)
        outputs.photos, outputs.styles = zip(*requests, strict=True)
        outputs.style_ids = pairs.new_tensor([network.styles.index(s) for s in outputs.styles])
        return outputs

    def logits(self) -> Tensor:
        """Eq. 7 at each token of the captions, before the softmax: [tokens, vocabulary]."""
        return self.decoder.logits_of(self.states, self.pairs, self.forced.mask)

    def first(self, rows: int) -> "Pass":
        """The same for the first `rows` triplets alone."""
        forced = TeacherForced(*(part[:rows] for part in self.forced))
        first = self._replace(pairs=self.pairs[:rows], forced=forced, states=self.states[:rows])
        first.photos, first.styles = self.photos[:rows], self.styles[:rows]
        first.style_ids = self.style_ids[:rows]
        return first

    def _replace(self, **outputs: Any) -> Self:
        """As a named tuple's, but it keeps the attributes that are not outputs."""
        replaced = super()._replace(**outputs)
        vars(replaced).update(vars(self))
        return replaced


class Mined(NamedTuple):
    """A batch's mined examples, as rows of `outputs`."""

    outputs: Pass  # of the batch's own triplets, and after them the retrieved ones
    anchors: Tensor  # [A]
    positives: Tensor  # [A]
    negatives: Tensor  # [A, M], with -1 where there were too few

    @property
    def seen(self) -> Pass:
        """The earlier name of `outputs`, which users' losses may use."""
        return self.outputs
