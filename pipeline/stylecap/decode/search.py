"""Beam search, over a whole batch at once. It ranks and stops as transformers' `generate` does."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor

from stylecap import distributed
from stylecap.batching import in_batches
from stylecap.config import SearchSettings
from stylecap.decode.logits import LogitsMask
from stylecap.errors import NotFiniteError
from stylecap.lm.decoder import Decoder
from stylecap.text.vocabulary import MAX_TOKENS

T = TypeVar("T")
R = TypeVar("R")

Hypotheses = list[tuple[float, list[int]]]  # a beam's finished captions: scores and tokens


def beam_search(decoder: Decoder, settings: SearchSettings) -> list[list[int]]:
    """The best caption for each input, as tokens that close with the end token."""
    return [hypotheses[0][1] for hypotheses in beam_hypotheses(decoder, settings)]


@torch.no_grad()
def beam_hypotheses(decoder: Decoder, settings: SearchSettings) -> list[Hypotheses]:
    """Up to `beam_size` captions for each input, the best first."""
    vocabulary, device, beams = decoder.vocabulary, decoder.device, settings.beam_size
    allowed, state = LogitsMask(vocabulary, settings.max_words, device), decoder.decoding_state()
    finished: list[Hypotheses] = [[] for _ in range(len(decoder))]

    inputs = list(range(len(decoder)))  # those still being searched
    tokens = torch.full((len(inputs), 1), vocabulary.start, device=device)  # [rows, written]
    words = torch.zeros(len(inputs), dtype=torch.long, device=device)  # [rows]
    totals = torch.zeros(len(inputs), 1, device=device)  # [inputs, rows of each]: log-probabilities
    for position in range(MAX_TOKENS):
        logits = state.step(tokens[:, -1]).float()
        offsets = totals.view(-1, 1) - logits.logsumexp(dim=1, keepdim=True)
        logits = allowed.apply(logits, words, position)
        best, rows, following = _best_extensions(logits, offsets, len(inputs), beams)
        ends = following == vocabulary.end
        scores = best / (position + 1) ** settings.length_penalty

        closed = (ends & best.isfinite())[:, :beams].nonzero(as_tuple=True)
        columns = closed[0], scores[closed], tokens[rows[closed], 1:]
        for i, score, caption in zip(*(column.tolist() for column in columns), strict=True):
            done = [*finished[inputs[i]], (score, [*caption, vocabulary.end])]
            finished[inputs[i]] = sorted(done, key=lambda pair: -pair[0])[:beams]

        # An input is done once none of its open captions beats the worst of a full beam.
        to_beat = [finished[i][-1][0] if len(finished[i]) == beams else -torch.inf for i in inputs]
        best_open = scores.masked_fill(ends, -torch.inf).amax(dim=1)
        active = best_open > torch.tensor(to_beat, device=device)
        if not active.any():
            break
        inputs = [i for i, stays in zip(inputs, active.tolist(), strict=True) if stays]
        totals, kept = best.masked_fill(ends, -torch.inf)[active].topk(min(beams, best.shape[1]))
        rows, following = (part[active].gather(1, kept).flatten() for part in (rows, following))
        state.keep(rows)
        tokens = torch.cat([tokens[rows], following[:, None]], dim=1)
        words = words[rows] + allowed.starts_word[following]
    if not all(finished):
        raise NotFiniteError
    return finished


def _best_extensions(
    logits: Tensor, offsets: Tensor, inputs: int, beams: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Each input's likeliest extensions: their log-probabilities, rows and tokens, [inputs, K].

    `offsets` [rows, 1] turn a row's logits into whole captions' log-probabilities. A row can end
    in only one way, so K, twice the beam, holds enough extensions that go on.
    """
    width = min(2 * beams, logits.shape[1])
    top_logits, top_tokens = logits.topk(width)  # [rows, width]
    totals = (top_logits + offsets).view(inputs, -1)
    best, picks = totals.topk(min(2 * beams, totals.shape[1]))
    first_rows = torch.arange(inputs, device=logits.device)[:, None] * (len(logits) // inputs)
    return best, first_rows + picks // width, top_tokens.view(inputs, -1).gather(1, picks)


@torch.no_grad()
def write_captions(
    read: Callable[[Sequence[T]], Decoder], inputs: Sequence[T], settings: SearchSettings
) -> list[str]:
    """The beam's best caption for each input, as text. `read` hands a batch to the network."""

    def write(batch: Sequence[T]) -> list[str]:
        decoder = read(batch)
        return list(map(decoder.vocabulary.decode, beam_search(decoder, settings)))

    return in_shared_batches(write, inputs, settings.batch_size)


def in_shared_batches(
    write: Callable[[Sequence[T]], Sequence[R]], inputs: Sequence[T], size: int
) -> list[R]:
    """Shares whole batches among the processes, so that their number changes no caption."""
    written = distributed.map_sharded(write, list(in_batches(inputs, size)), "writing captions")
    return [caption for batch in written for caption in batch]
