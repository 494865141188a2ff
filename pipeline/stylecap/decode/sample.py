"""Drawing captions from a decoder's own distribution."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from stylecap.decode.logits import LogitsMask
from stylecap.errors import NotFiniteError
from stylecap.lm.decoder import Decoder
from stylecap.text.vocabulary import MAX_TOKENS

Stem = tuple[int, ...]  # the tokens that a caption is made to begin with
FREE = -1  # a place past the stem


class Drawn(NamedTuple):
    captions: list[list[int]]  # tokens that close with the end token
    surprise: Tensor  # [captions]: their tokens' mean negative log-probability, untempered


def sample(
    decoder: Decoder, inputs: Tensor, max_words: int, temperature: float = 1
) -> list[list[int]]:
    """One caption for each entry of `inputs`, from torch's own random numbers."""
    drawn = draw(decoder, inputs, max_words, torch.rand(len(inputs), MAX_TOKENS), temperature)
    if drawn.surprise.isnan().any():
        raise NotFiniteError
    return drawn.captions


@torch.no_grad()
def draw(
    decoder: Decoder,
    inputs: Tensor,
    max_words: int,
    chances: Tensor,
    temperature: float = 1,
    stems: Sequence[Stem] = (),
) -> Drawn:
    """`chances` [inputs, MAX_TOKENS], from [0, 1), decide each caption whatever the others do.

    With `stems`, each caption begins with its own and goes on from there, if it has room to.
    Captions that are alike so far are one branch, which the decoder reads once.
    """
    vocabulary, device = decoder.vocabulary, decoder.device
    rules, decoding_state = LogitsMask(vocabulary, max_words, device), decoder.decoding_state()
    roots = list(zip(inputs.tolist(), stems or [()] * len(inputs), strict=True))
    numbers = {root: number for number, root in enumerate(dict.fromkeys(roots))}
    decoding_state.keep(inputs.new_tensor([own for own, _ in numbers]))

    # These have a row for each branch.
    given = inputs.new_tensor([[*s, *[FREE] * (MAX_TOKENS - len(s))] for _, s in numbers])
    tokens, words = inputs.new_full([len(given)], vocabulary.start), inputs.new_zeros(len(given))
    # These have one for each unfinished caption.
    unfinished = torch.arange(len(inputs), device=device)
    branches = inputs.new_tensor([numbers[root] for root in roots])

    # A stem's last word never goes on, and it ends there only if the rules leave no choice.
    reluctance = 2e4 * rules.closes - 1e4 * rules.is_end

    captions: list[list[int]] = [[] for _ in roots]
    surprise, chances = torch.zeros(len(inputs), device=device), chances.to(device)
    for position in range(MAX_TOKENS):
        logits = rules.apply(decoding_state.step(tokens).float(), words, position)
        tempered = probabilities = logits.softmax(dim=1)
        if stems or temperature != 1:
            logits.div_(temperature)
            if stems and position:
                logits[(given[:, position - 1] != FREE) & (given[:, position] == FREE)] -= (
                    reluctance
                )
            tempered = logits.softmax(dim=1)
        forced = given[branches, position]
        picked = _picked(tempered, branches, chances[unfinished, position])
        picked = torch.where(forced == FREE, picked, forced)
        surprise[unfinished] -= probabilities[branches, picked].log()
        for row, token in zip(unfinished.tolist(), picked.tolist(), strict=True):
            captions[row].append(token)

        going = picked != vocabulary.end
        if not going.any():
            break
        forks, branches = (branches * len(vocabulary) + picked)[going].unique(return_inverse=True)
        parents, tokens = forks // len(vocabulary), forks % len(vocabulary)
        decoding_state.keep(parents)
        unfinished, given = unfinished[going], given[parents]
        words = words[parents] + rules.starts_word[tokens]
    return Drawn(captions, surprise.cpu() / torch.tensor([len(each) for each in captions]))


def _picked(probabilities: Tensor, rows: Tensor, chances: Tensor) -> Tensor:
    """A token from each of `rows`, by bisecting its cumulative distribution at a chance."""
    cumulative, size = probabilities.cumsum(dim=1), probabilities.shape[1]
    points = (1 - chances) * cumulative[rows, -1]  # in (0, total]
    tokens = torch.zeros_like(rows)
    for power in reversed(range(size.bit_length())):
        further = (tokens + 2**power).clamp(max=size - 1)
        tokens = torch.where(cumulative[rows, further - 1] < points, further, tokens)
    if probabilities.is_cuda:  # whose parallel sums need not stay flat across a banned token
        likeliest = probabilities.argmax(dim=1)[rows]
        tokens = torch.where(probabilities[rows, tokens] == 0, likeliest, tokens)
    return tokens
