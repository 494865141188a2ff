"""Beam search, over a whole batch at once. It ranks and stops as transformers' `generate` does."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor

from stylecap import distributed
from stylecap.config import SearchSettings
from stylecap.decode.logits import LogitsMask
from stylecap.errors import NotFiniteError
from stylecap.lm.decoder import Decoder, DecodingState
from stylecap.text.vocabulary import MAX_TOKENS

T = TypeVar("T")
R = TypeVar("R")

Finished = list[tuple[float, list[int]]]  # the scores and tokens of a beam's captions, best first


def beam_search(decoder: Decoder, settings: SearchSettings) -> list[list[int]]:
    """The best caption for each input, as tokens that close with the end token."""
    return [best[0][1] for best in whole_beams(decoder, settings)]


@torch.no_grad()
def whole_beams(decoder: Decoder, settings: SearchSettings) -> list[Finished]:
    vocabulary, device, beams = decoder.vocabulary, decoder.device, settings.beam_size
    rules, decoding_state = (
        LogitsMask(vocabulary, settings.max_words, device),
        decoder.decoding_state(),
    )
    finished: list[Finished] = [[] for _ in range(len(decoder))]

    inputs = list(range(len(decoder)))  # those still being searched
    tokens = torch.full((len(inputs), 1), vocabulary.start, device=device)  # [rows, written]
    words = torch.zeros(len(inputs), dtype=torch.long, device=device)  # [rows]
    totals = torch.zeros(len(inputs), 1, device=device)  # [inputs, rows of each]
    for position in range(MAX_TOKENS):
        logits = decoding_state.step(tokens[:, -1]).float()
        offsets = totals.view(-1, 1) - logits.logsumexp(dim=1, keepdim=True)
        # Each row can end in only one way, so twice the beam holds enough that go on.
        width = min(2 * beams, len(vocabulary))
        shortlist, listed = rules.apply(logits, words, position).topk(width)  # [rows, width]
        scores = (shortlist + offsets).view(len(inputs), -1)
        best, picks = scores.topk(min(2 * beams, scores.shape[1]))
        first_rows = torch.arange(len(inputs), device=device)[:, None] * totals.shape[1]
        rows, following = first_rows + picks // width, listed.view(len(inputs), -1).gather(1, picks)
        ends = following == vocabulary.end
        ranked = best / (position + 1) ** settings.length_penalty

        closed = (ends & best.isfinite())[:, :beams].nonzero(as_tuple=True)
        columns = closed[0], ranked[closed], tokens[rows[closed], 1:]
        for i, score, caption in zip(*(column.tolist() for column in columns), strict=True):
            done = [*finished[inputs[i]], (score, [*caption, vocabulary.end])]
            finished[inputs[i]] = sorted(done, key=lambda pair: -pair[0])[:beams]

        to_beat = [finished[i][-1][0] if len(finished[i]) == beams else -torch.inf for i in inputs]
        hope = ranked.masked_fill(ends, -torch.inf).amax(dim=1)
        going = hope > torch.tensor(to_beat, device=device)
        if not going.any():
            break
        inputs = [i for i, goes in zip(inputs, going.tolist(), strict=True) if goes]
        totals, kept = best.masked_fill(ends, -torch.inf)[going].topk(min(beams, best.shape[1]))
        rows, following = (part[going].gather(1, kept).flatten() for part in (rows, following))
        decoding_state.keep(rows)
        tokens = torch.cat([tokens[rows], following[:, None]], dim=1)
        words = words[rows] + rules.starts_word[following]
    if not all(finished):
        raise NotFiniteError
    return finished


@torch.no_grad()
def write_captions(
    read: Callable[[Sequence[T]], Decoder], inputs: Sequence[T], settings: SearchSettings
) -> list[str]:
    """A caption for each input, in batches. `read` hands a batch to the network."""

    def write(batch: Sequence[T]) -> list[str]:
        decoder = read(batch)
        return list(map(decoder.vocabulary.decode, beam_search(decoder, settings)))

    return in_shared_batches(write, inputs, settings.batch_size)


def in_shared_batches(
    write: Callable[[Sequence[T]], Sequence[R]], inputs: Sequence[T], size: int
) -> list[R]:
    """Processes take whole batches, so their number changes no caption."""
    batches = [inputs[start : start + size] for start in range(0, len(inputs), size)]
    return [
        one for some in distributed.map_sharded(write, batches, "writing captions") for one in some
    ]


# A decoder that never writes some tokens.


class Banning:
    def __init__(self, decoder: Decoder, banned: Sequence[int]) -> None:
        self.decoder, self.vocabulary, self.device = decoder, decoder.vocabulary, decoder.device
        self.banned = torch.tensor(banned, dtype=torch.long, device=self.device)

    def __len__(self) -> int:
        return len(self.decoder)

    def decoding_state(self) -> DecodingState:
        return _Cursor(self.decoder.decoding_state(), self.banned)

    def logits(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.decoder.logits(inputs, tokens, mask).index_fill(1, self.banned, -torch.inf)


class _Cursor:
    def __init__(self, decoding_state: DecodingState, banned: Tensor) -> None:
        self.decoding_state, self.banned = decoding_state, banned

    def step(self, tokens: Tensor) -> Tensor:
        return self.decoding_state.step(tokens).index_fill(1, self.banned, -torch.inf)

    def keep(self, rows: Tensor) -> None:
        self.decoding_state.keep(rows)


# Style strength: classifier-free guidance (Ho and Salimans, 2022), away from the factual style.


class Guided:
    """Scores a token by `styled + strength * (styled - plain)`: 0 is styled, and -1 is plain.

    Logits serve for log-probabilities, since they differ by a constant in each row.
    """

    def __init__(self, styled: Decoder, plain: Decoder, strength: float) -> None:
        self.styled, self.plain, self.strength = styled, plain, strength
        self.vocabulary, self.device = styled.vocabulary, styled.device

    def __len__(self) -> int:
        return len(self.styled)

    def decoding_state(self) -> "_Cursors":
        return _Cursors(self.styled.decoding_state(), self.plain.decoding_state(), self.strength)

    def logits(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        styled, plain = (each.logits(inputs, tokens, mask) for each in (self.styled, self.plain))
        return styled.float().lerp(plain.float(), -self.strength)


class _Cursors:
    def __init__(self, styled: DecodingState, plain: DecodingState, strength: float) -> None:
        self.styled, self.plain, self.strength = styled, plain, strength

    def step(self, tokens: Tensor) -> Tensor:
        plain = self.plain.step(tokens).float()
        return self.styled.step(tokens).float().lerp_(plain, -self.strength)

    def keep(self, rows: Tensor) -> None:
        self.styled.keep(rows)
        self.plain.keep(rows)
