"""Drawing captions from a decoder's own distribution."""

import torch
from torch import Tensor

from stylecap.decoding.decoder import Decoder, Rules
from stylecap.text.vocabulary import MAX_TOKENS


@torch.no_grad()
def sample(decoder: Decoder, inputs: Tensor, max_words: int) -> list[list[int]]:
    """One caption for each entry of `inputs`, as tokens that close with the end token."""
    vocabulary = decoder.vocabulary
    rules, cursor = Rules(vocabulary, max_words, decoder.device), decoder.cursor()
    cursor.keep(inputs)
    captions: list[list[int]] = [[] for _ in inputs]
    unfinished = torch.arange(len(inputs), device=decoder.device)
    tokens, words = torch.full_like(inputs, vocabulary.start), torch.zeros_like(inputs)
    for position in range(MAX_TOKENS):
        tokens = _draw(rules.apply(cursor.step(tokens).float(), words, position))
        for row, token in zip(unfinished.tolist(), tokens.tolist(), strict=True):
            captions[row].append(token)
        words = words + rules.starts_word[tokens]
        (going,) = (tokens != vocabulary.end).nonzero(as_tuple=True)
        if len(going) == 0:
            break
        if len(going) < len(tokens):
            cursor.keep(going)
            unfinished, tokens, words = unfinished[going], tokens[going], words[going]
    return captions


def _draw(logits: Tensor) -> Tensor:
    if logits.is_cuda:  # whose parallel sums need not stay flat across a banned token
        return logits.softmax(dim=1).multinomial(1).squeeze(1)
    # Inverting the cumulative distribution takes one random number a row, not one a token.
    cumulative = logits.softmax(dim=1).cumsum(dim=1)
    points = (1 - torch.rand_like(cumulative[:, -1:])) * cumulative[:, -1:]  # in (0, total]
    return torch.searchsorted(cumulative, points).squeeze(1).clamp(max=logits.shape[1] - 1)
