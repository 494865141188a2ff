"""Candidates that begin as a factual caption (the prefix) and go on in the style.

A caption that is sampled whole is seldom right about the scene and stylish at once. In
params.yaml, `ranking.stems` counts a photo's prefixes, and `ranking.grafts` their continuations.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from stylecap.decode.candidates import Candidates, Scores
from stylecap.decode.sample import Sampler, SamplingStep, inverse_cdf
from stylecap.lm.decoder import Decoder
from stylecap.text.vocabulary import MAX_TOKENS

Prefix = tuple[int, ...]  # the tokens that a caption is made to begin with

FREE = -1  # a position past the prefix


def best_prefixes(candidates: Candidates, scores: Scores, count: int) -> list[Prefix]:
    """The best different candidates without their end token. If too few, some are repeated."""
    order = np.argsort(-scores, kind="stable")
    # A pretrained decoder writes sentences, whose full stop must go too.
    closing = [1 + (text.endswith(".") and not text.islower()) for text in candidates.texts]
    best = list(dict.fromkeys(tuple(candidates.tokens[i][: -closing[i]]) for i in order))
    return [best[i % len(best)] for i in range(count)]


class ContinuationSampler(Sampler):
    """Makes each caption begin with its own prefix, and go on from there if it has room to."""

    def __init__(
        self, decoder: Decoder, max_words: int, temperature: float, prefixes: Sequence[Prefix]
    ) -> None:
        super().__init__(decoder, max_words, temperature)
        padded = [[*prefix, *[FREE] * (MAX_TOKENS - len(prefix))] for prefix in prefixes]
        self.prefixes = prefixes
        self.forced = torch.tensor(padded, device=decoder.device)  # [captions, MAX_TOKENS]
        # Right after a prefix, no word piece may lengthen its last word, and the caption ends
        # only if nothing else is allowed.
        self.penalties = 2e4 * self.allowed.closes - 1e4 * self.allowed.is_end

    def roots(self, inputs: Tensor) -> list[tuple[int, ...]]:
        pairs = zip(inputs.tolist(), self.prefixes, strict=True)
        return [(number, *prefix) for number, prefix in pairs]

    def choose(self, step: SamplingStep) -> Tensor:
        forced = self.forced[step.captions, step.position]
        logits = step.logits.div_(self.temperature)
        if step.position:
            just_freed = (self.forced[step.captions, step.position - 1] != FREE) & (forced == FREE)
            logits[step.branches[just_freed].unique()] -= self.penalties
        sampled = inverse_cdf(logits.softmax(dim=1), step.branches, step.uniforms)
        return torch.where(forced == FREE, sampled, forced)
