"""A photo's candidate captions: from a beam, drawn, or drawn on from a given beginning."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from stylecap.compat.ranker import Figures
from stylecap.config import SearchSettings
from stylecap.decode.sample import Stem, draw
from stylecap.decode.search import Finished, whole_beams
from stylecap.lm.decoder import Decoder
from stylecap.text.vocabulary import MAX_TOKENS


@dataclass(frozen=True)
class Pool:
    tokens: list[list[int]]
    texts: list[str]
    fluency: Figures  # each one's tokens' mean log-probability

    def __add__(self, other: "Pool") -> "Pool":
        fluency = np.r_[self.fluency, other.fluency]
        return Pool(self.tokens + other.tokens, self.texts + other.texts, fluency)

    def stems(self, merit: Figures, count: int) -> list[Stem]:
        """The best different captions, without their end; some again, if there are too few."""
        order = np.argsort(-merit, kind="stable")
        # A pretrained decoder writes sentences, whose full stop must go too.
        closing = [1 + (text.endswith(".") and not text.islower()) for text in self.texts]
        best = list(dict.fromkeys(tuple(self.tokens[i][: -closing[i]]) for i in order))
        return [best[i % len(best)] for i in range(count)]


EMPTY = Pool([], [], np.zeros(0))


def beam_pools(decoder: Decoder, settings: SearchSettings) -> list[Pool]:
    def pool(beam: Finished) -> Pool:
        power, captions = settings.length_penalty - 1, [tokens for _, tokens in beam]
        fluency = np.array([score * len(tokens) ** power for score, tokens in beam])
        return Pool(captions, list(map(decoder.vocabulary.decode, captions)), fluency)

    return list(map(pool, whole_beams(decoder, settings)))


def drawn_pools(
    decoder: Decoder,
    seeds: Sequence[str | None],
    size: int,
    temperature: float,
    max_words: int,
    stems: Sequence[Stem] = (),
) -> list[Pool]:
    """`size` captions for each input that has a seed. `stems` has one a caption, or none."""
    generators = {row: np.random.default_rng(int(s, 16)) for row, s in enumerate(seeds) if s}
    pools = [EMPTY] * len(seeds)
    if generators:
        chances = [each.random((size, MAX_TOKENS), np.float32) for each in generators.values()]
        inputs = torch.tensor(list(generators), device=decoder.device).repeat_interleave(size)
        stacked = torch.from_numpy(np.concatenate(chances))
        tokens, surprise = draw(decoder, inputs, max_words, stacked, temperature, stems)
        texts, fluency = list(map(decoder.vocabulary.decode, tokens)), -surprise.double().numpy()
        for number, row in enumerate(generators):
            own = np.s_[number * size : (number + 1) * size]
            pools[row] = Pool(tokens[own], texts[own], fluency[own])
    return pools
