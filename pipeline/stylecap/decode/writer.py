"""How a finished model writes: the one way from a network to captions, in a stage or for a user.

The first caption is the beam's, or a reranker's choice where the settings have one. If it breaks a
user's constraints, the best of many samples that meets them takes its place. Further captions are
sampled with the user's seed, at a rising temperature until enough of them differ. So a model with
little to say gives stranger captions, and then fewer than were asked for.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Protocol

import torch

from stylecap.config import WritingSettings
from stylecap.decode.candidates import (
    Read,
    Reranker,
    StyleReranker,
    WritingBatch,
    sample_candidates,
)
from stylecap.decode.constraints import UNCONSTRAINED, Constraints
from stylecap.decode.logits import SuppressingDecoder
from stylecap.decode.search import in_shared_batches
from stylecap.hardware import keep_freed_memory, within_memory
from stylecap.store.cache import key_of
from stylecap.store.manifest import Request
from stylecap.text.classifier import StyleClassifier
from stylecap.text.words import split_words

TEMPERATURES = (0.7, 1.0, 1.5, 2.5)  # tried in turn until enough different captions are found
SAMPLES = 8  # at each of those, for each caption that is wanted
RETRY_TEMPERATURES = (0.7, 0.7, 1.0, 1.0)  # tried in turn until a caption meets the constraints
RETRY_SAMPLES = 64  # at each of those
ALIKE = 0.6  # the share of word pairs above which two captions say the same

Allows = Callable[[str], bool]


class Ranker(Protocol):
    """What a model with `ranking` settings brings along (`compat/ranker.py`)."""

    def reranker(self, batch: WritingBatch) -> Reranker: ...


@dataclass(frozen=True)
class Writer:
    settings: WritingSettings
    chooser: StyleClassifier | Ranker | None  # for the `selection`, or for the `ranking`
    writes_plainly: bool  # whether the network can be asked for the factual style

    def write_all(self, read: Read, requests: Sequence[Request], section: str) -> list[str]:
        """A caption for each request, in batches. `section` names the settings in params.yaml."""

        def write(batch: Sequence[Request]) -> list[str]:
            return [captions[0] for captions in self.write(read, batch)]

        keep_freed_memory()
        with within_memory(f"lower `{section}.batch_size`"):
            return in_shared_batches(write, requests, self.settings.batch_size)

    @torch.no_grad()
    def write(
        self,
        read: Read,
        requests: Sequence[Request],
        count: int = 1,
        seed: int = 0,
        constraints: Constraints = UNCONSTRAINED,
    ) -> list[list[str]]:
        """Up to `count` captions a request, the best first; none if none meets `constraints`."""
        reranker = self._reranker(WritingBatch(read, requests, self.settings, self.writes_plainly))
        allows = partial(self._allows, constraints)
        found = [[caption] if allows(caption) else [] for caption in reranker.best()]
        if not all(found):
            _resample_refused(found, reranker, constraints, allows)
        _add_alternatives(found, reranker, count, seed, allows)
        return found

    def _reranker(self, batch: WritingBatch) -> Reranker:
        if isinstance(self.chooser, StyleClassifier):
            if self.settings.selection:
                return StyleReranker(batch, self.chooser, self.settings.selection)
        elif self.chooser and self.settings.ranking:
            return self.chooser.reranker(batch)
        return Reranker(batch)

    def _allows(self, constraints: Constraints, text: str) -> bool:
        """Under a user's limit, a caption that fills the model's own is refused: it may be cut."""
        uncut = Constraints(max(1, self.settings.max_words - 1))
        return constraints.allows(text) and (not constraints.max_words or uncut.fits(text))


def _resample_refused(
    found: list[list[str]], reranker: Reranker, constraints: Constraints, allows: Allows
) -> None:
    """Gives each request that has no caption in `found` the best of its allowed samples."""
    batch = reranker.batch
    banned = constraints.banned(batch.decoder.vocabulary.openings)
    decoder = SuppressingDecoder(batch.decoder, banned)
    for attempt, temperature in enumerate(RETRY_TEMPERATURES):
        if all(found):
            return
        pairs = zip(found, batch.seeds, strict=True)
        seeds = [None if captions else key_of(s, "strict", attempt) for captions, s in pairs]
        samples = sample_candidates(batch.sampler(temperature, decoder), seeds, RETRY_SAMPLES)
        for row, captions in enumerate(found):
            if not captions:
                captions += list(filter(allows, reranker.ranked(row, samples[row])))[:1]


def _add_alternatives(
    found: list[list[str]], reranker: Reranker, count: int, seed: int, allows: Allows
) -> None:
    """Adds different captions to each request that has one in `found`, until it has `count`."""
    batch = reranker.batch
    for temperature in TEMPERATURES:
        if all(len(captions) in (0, count) for captions in found):
            return
        seeds = [key_of(own, seed, temperature) for own in batch.seeds]
        samples = sample_candidates(batch.sampler(temperature), seeds, SAMPLES * count)
        for row, captions in enumerate(found):
            for other in filter(allows, reranker.ranked(row, samples[row])):
                if 0 < len(captions) < count and not any(alike(other, c) for c in captions):
                    captions.append(other)


def alike(one: str, other: str) -> bool:
    """Whether two captions share most of their word pairs (their Jaccard similarity)."""
    ours, theirs = (set(pairwise(["", *split_words(text), ""])) for text in (one, other))
    return len(ours & theirs) > ALIKE * len(ours | theirs)
