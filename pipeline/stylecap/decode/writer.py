"""How a finished model writes: the one way from a network to captions, in a stage or for a user."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from operator import add

import numpy as np
import torch

from stylecap.compat.candidates import EMPTY, Pool, beam_pools, drawn_pools
from stylecap.compat.ranker import Evidence, Ranker
from stylecap.config import WritingSettings
from stylecap.decode.constraints import UNCONSTRAINED, Constraints
from stylecap.decode.sample import Stem
from stylecap.decode.search import Banning, Guided, in_shared_batches
from stylecap.decode.select import selection_scores
from stylecap.errors import StylecapError
from stylecap.hardware import keep_freed_memory, within_memory
from stylecap.lm.decoder import Decoder
from stylecap.store.cache import key_of
from stylecap.store.grids import photo_vectors
from stylecap.store.manifest import FACTUAL, Request
from stylecap.text.classifier import StyleClassifier
from stylecap.text.words import split_words

Read = Callable[[Sequence[Request]], Decoder]

TEMPERATURES = (0.7, 1.0, 1.5, 2.5)  # tried in turn until enough different captions are found
DRAWS = 8  # for each further caption that is wanted
STRICT_TEMPERATURES = (0.7, 0.7, 1.0, 1.0)  # tried in turn until a caption meets the constraints
STRICT_DRAWS = 64  # at each of those
ALIKE = 0.6  # the share of word pairs above which two captions say the same
PLAIN_SHARE = 0.5  # factual captions that are drawn as evidence, for each sampled candidate
FITS = 1.0  # the match, in standard deviations, beyond which a word counts for a caption


@dataclass(frozen=True)
class Writer:
    settings: WritingSettings
    chooser: Ranker | StyleClassifier | None  # for the `ranking`, or for the `selection`
    writes_plainly: bool  # whether the network can be asked for the factual style

    @property
    def ranker(self) -> Ranker | None:
        return self.chooser if isinstance(self.chooser, Ranker) else None

    def write_all(self, read: Read, requests: Sequence[Request], section: str) -> list[str]:
        """A caption for each request. `section` is where its settings stand."""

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
        """For each request its best caption and then others; none if none meets `constraints`."""
        styled, ranking = read(requests), self.settings.ranking
        plain, strength = self._plain(read, requests), self.settings.strength
        decoder = Guided(styled, plain, strength) if plain and strength else styled
        pools = beam_pools(decoder, self.settings)
        found = [pool.texts[:1] for pool in pools]
        # Not the photo's name, nor its place in a batch: it must write the same from any file.
        seeds = [key_of(c[0], style) for c, (_, style) in zip(found, requests, strict=True)]
        factual = self._factual(plain, seeds)
        evidence = self._evidence(styled, factual)
        known = [(r.style, seen) for r, seen in zip(requests, evidence, strict=True)]
        if ranking:
            if ranking.samples:
                drawn = self._pools(decoder, seeds, ranking.samples, ranking.temperature)
                pools = list(map(add, pools, drawn))
            grafts = self._grafts(decoder, seeds, factual, known)
            found = [
                self._ranked(pool + more, *own, len(more.texts))[:1]
                for pool, more, own in zip(pools, grafts, known, strict=True)
            ]
        elif selection := self.settings.selection:
            # A factual caption has no style to gain by sampling, and only truth to lose.
            asked = [
                s if r.style != FACTUAL else None for s, r in zip(seeds, requests, strict=True)
            ]
            drawn = self._pools(decoder, asked, selection.samples, selection.temperature)
            pools = list(map(add, pools, drawn))
            found = [self._ranked(pool, *own)[:1] for pool, own in zip(pools, known, strict=True)]
        allows = partial(self._allows, constraints)
        if not all(allows(captions[0]) for captions in found):
            banning = Banning(decoder, constraints.banned(decoder.vocabulary.openings))
            found = self._within(banning, found, seeds, known, allows)
        for temperature in TEMPERATURES:
            if all(len(captions) in (0, count) for captions in found):
                break
            fresh = [key_of(own, seed, temperature) for own in seeds]
            pools = self._pools(decoder, fresh, DRAWS * count, temperature)
            for captions, pool, own in zip(found, pools, known, strict=True):
                for other in filter(allows, self._ranked(pool, *own)):
                    if 0 < len(captions) < count and not any(alike(other, c) for c in captions):
                        captions.append(other)
        return found

    def _allows(self, constraints: Constraints, text: str) -> bool:
        """A caption that fills the model's own limit may have been cut there."""
        uncut = Constraints(max(1, self.settings.max_words - 1))
        return constraints.allows(text) and (not constraints.max_words or uncut.fits(text))

    def _within(
        self,
        decoder: Decoder,
        found: Sequence[list[str]],
        seeds: Sequence[str],
        known: Sequence[tuple[str, Evidence]],
        allows: Callable[[str], bool],
    ) -> list[list[str]]:
        """Each caption that is not allowed gives way to the best of many drawn ones that is."""
        kept = [list(filter(allows, captions)) for captions in found]
        for attempt, temperature in enumerate(STRICT_TEMPERATURES):
            if all(kept):
                break
            own = [
                None if k else key_of(s, "strict", attempt)
                for k, s in zip(kept, seeds, strict=True)
            ]
            pools = self._pools(decoder, own, STRICT_DRAWS, temperature)
            for captions, pool, about in zip(kept, pools, known, strict=True):
                if not captions:
                    captions += list(filter(allows, self._ranked(pool, *about)))[:1]
        return kept

    def _plain(self, read: Read, requests: Sequence[Request]) -> Decoder | None:
        """The same photos in the factual style, if the settings have a use for that."""
        strength, ranking = self.settings.strength, self.settings.ranking
        if strength and not self.writes_plainly:
            raise StylecapError(
                "`strength` steers away from the factual style, and this model was trained on no "
                "factual captions: set it to 0"
            )
        if self.writes_plainly and (strength or (ranking and (ranking.plain or ranking.stems))):
            return read([Request(photo, FACTUAL) for photo, _ in requests])
        return None

    def _factual(self, plain: Decoder | None, seeds: Sequence[str]) -> list[Pool]:
        ranking = self.settings.ranking
        if not (plain and ranking and (ranking.plain or ranking.stems)):
            return [EMPTY] * len(seeds)
        size = ranking.plain_samples or max(1, round(PLAIN_SHARE * ranking.samples))
        return self._pools(plain, [key_of(s, FACTUAL) for s in seeds], size, ranking.temperature)

    def _evidence(self, styled: Decoder, factual: Sequence[Pool]) -> list[Evidence]:
        found = [Evidence(pool.texts) for pool in factual]
        if not self.settings.ranking:
            return found
        if getattr(styled, "matches", None) is not None:
            words = styled.vocabulary.tokens
            for row, excess in enumerate(styled.matches.cpu().numpy() - FITS):
                fitting = {words[i]: float(excess[i]) for i in np.flatnonzero(excess > 0)}
                found[row] = replace(found[row], matches=fitting)
        neighbours = self.ranker.neighbours if self.ranker else None
        if neighbours and (source := getattr(styled, "source", None)):
            for row, photo in enumerate(photo_vectors(source.grids, source.settings)[source.rows]):
                found[row] = replace(found[row], expected=neighbours.expected(photo))
        return found

    def _grafts(
        self,
        decoder: Decoder,
        seeds: Sequence[str],
        factual: Sequence[Pool],
        known: Sequence[tuple[str, Evidence]],
    ) -> list[Pool]:
        """Each photo's best factual captions, carried on in the style.

        A caption that is drawn whole is seldom right about the scene and stylish at once.
        """
        ranking = self.settings.ranking
        if not (self.ranker and ranking and ranking.stems and self.writes_plainly):
            return [EMPTY] * len(seeds)
        stems: list[Stem] = []
        own: list[str | None] = [None] * len(seeds)
        for row, (pool, (style, seen)) in enumerate(zip(factual, known, strict=True)):
            if style != FACTUAL:
                merits = self.ranker.merits(pool.texts, pool.fluency, FACTUAL, seen)
                stems += pool.stems(merits.as_stem(ranking), ranking.stems) * ranking.grafts
                own[row] = key_of(seeds[row], "grafts")
        return self._pools(decoder, own, ranking.stems * ranking.grafts, ranking.temperature, stems)

    def _pools(
        self,
        decoder: Decoder,
        seeds: Sequence[str | None],
        size: int,
        temperature: float,
        stems: Sequence[Stem] = (),
    ) -> list[Pool]:
        return drawn_pools(decoder, seeds, size, temperature, self.settings.max_words, stems)

    def _ranked(self, pool: Pool, style: str, seen: Evidence, grafted: int = 0) -> list[str]:
        merit = pool.fluency
        if self.ranker and self.settings.ranking:
            merits = self.ranker.merits(pool.texts, pool.fluency, style, seen, grafted)
            merit = merits.total(self.settings.ranking)
        elif isinstance(self.chooser, StyleClassifier) and (selection := self.settings.selection):
            merit = selection_scores(self.chooser, pool.texts, pool.fluency, style, selection)
        return [pool.texts[i] for i in np.argsort(-merit, kind="stable")]


def alike(one: str, other: str) -> bool:
    ours, theirs = (set(pairwise(["", *split_words(text), ""])) for text in (one, other))
    return len(ours & theirs) > ALIKE * len(ours | theirs)
