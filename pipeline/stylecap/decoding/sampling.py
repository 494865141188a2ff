"""Drawing captions from a decoder's own distribution."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from stylecap.decoding.decoder import Decoder, Rules
from stylecap.text.vocabulary import MAX_TOKENS

Stem = tuple[int, ...]  # the tokens that a caption is made to begin with


class Drawn(NamedTuple):
    captions: list[list[int]]  # tokens that close with the end token
    surprise: Tensor  # [captions]: their tokens' mean negative log-probability, untempered


def sample(decoder: Decoder, inputs: Tensor, max_words: int) -> list[list[int]]:
    """One caption for each entry of `inputs`, from torch's own random numbers."""
    return draw(decoder, inputs, max_words, torch.rand(len(inputs), MAX_TOKENS)).captions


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
    """
    vocabulary, device = decoder.vocabulary, decoder.device
    rules, cursor = Rules(vocabulary, max_words, device), decoder.cursor()
    cursor.keep(inputs)
    captions: list[list[int]] = [[] for _ in inputs]
    unfinished, chances = torch.arange(len(inputs), device=device), chances.to(device)
    tokens, words = torch.full_like(inputs, vocabulary.start), torch.zeros_like(inputs)
    surprise = torch.zeros(len(inputs), device=device)
    given = _Stems(stems, vocabulary.end, device) if stems else None
    for position in range(MAX_TOKENS):
        logits = rules.apply(cursor.step(tokens).float(), words, position)
        probabilities = logits.softmax(dim=1)
        if given:
            tokens = given.following(logits, temperature, chances, unfinished, position)
        else:
            tempered = probabilities if temperature == 1 else logits.div_(temperature).softmax(1)
            tokens = _picked(tempered, chances[unfinished, position])
        surprise[unfinished] -= probabilities.gather(1, tokens[:, None])[:, 0].log()
        for row, token in zip(unfinished.tolist(), tokens.tolist(), strict=True):
            captions[row].append(token)
        words = words + rules.starts_word[tokens]
        (going,) = (tokens != vocabulary.end).nonzero(as_tuple=True)
        if len(going) == 0:
            break
        if len(going) < len(tokens):
            cursor.keep(going)
            unfinished, tokens, words = unfinished[going], tokens[going], words[going]
    return Drawn(captions, surprise.cpu() / torch.tensor([len(each) for each in captions]))


class _Stems:
    def __init__(self, stems: Sequence[Stem], end: int, device: torch.device) -> None:
        padded = [[*stem, *[end] * (MAX_TOKENS - len(stem))] for stem in stems]
        self.tokens, self.end = torch.tensor(padded, device=device), end
        self.lengths = torch.tensor(list(map(len, stems)), device=device)

    def following(
        self, logits: Tensor, temperature: float, chances: Tensor, rows: Tensor, position: int
    ) -> Tensor:
        """The next token of each of `rows`: its stem's, or past that a drawn one."""
        tokens, free = self.tokens[rows, position], self.lengths[rows] <= position
        rows, logits = rows[free], logits[free].div_(temperature)
        # Not infinite: at `max_words`, the end is all that the rules allow.
        logits[self.lengths[rows] == position, self.end] -= 1e4
        tokens[free] = _picked(logits.softmax(dim=1), chances[rows, position])
        return tokens


def _picked(probabilities: Tensor, chances: Tensor) -> Tensor:
    """Inverting the cumulative distribution takes one random number a row, not one a token."""
    cumulative = probabilities.cumsum(dim=1)
    points = (1 - chances[:, None]) * cumulative[:, -1:]  # in (0, total]
    tokens = torch.searchsorted(cumulative, points).clamp(max=probabilities.shape[1] - 1)
    if probabilities.is_cuda:  # whose parallel sums need not stay flat across a banned token
        banned = probabilities.gather(1, tokens) == 0
        tokens = torch.where(banned, probabilities.argmax(dim=1, keepdim=True), tokens)
    return tokens[:, 0]
