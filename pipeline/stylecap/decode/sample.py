"""Sampling captions from a decoder's distribution, token by token."""

from typing import NamedTuple

import torch
from torch import Tensor

from stylecap.decode.logits import LogitsMask
from stylecap.errors import NotFiniteError
from stylecap.lm.decoder import Decoder
from stylecap.text.vocabulary import MAX_TOKENS


class Samples(NamedTuple):
    captions: list[list[int]]  # tokens that close with the end token
    nll: Tensor  # [captions]: their tokens' mean negative log-likelihood, at a temperature of 1


class SamplingStep(NamedTuple):
    """What a sampler chooses the next tokens from."""

    position: int
    logits: Tensor  # [branches, vocabulary], masked
    probabilities: Tensor  # their softmax
    captions: Tensor  # [unfinished captions]: their numbers
    branches: Tensor  # [unfinished captions]: their rows of `logits`
    uniforms: Tensor  # [unfinished captions]: a random number for each


def sample(
    decoder: Decoder, inputs: Tensor, max_words: int, temperature: float = 1
) -> list[list[int]]:
    """One caption for each entry of `inputs`, from torch's own random numbers."""
    samples = Sampler(decoder, max_words, temperature)(inputs, torch.rand(len(inputs), MAX_TOKENS))
    if samples.nll.isnan().any():
        raise NotFiniteError
    return samples.captions


class Sampler:
    """Samples a batch. Captions that are equal so far are one branch, which is decoded once."""

    def __init__(self, decoder: Decoder, max_words: int, temperature: float = 1) -> None:
        self.decoder, self.temperature = decoder, temperature
        self.allowed = LogitsMask(decoder.vocabulary, max_words, decoder.device)

    @torch.no_grad()
    def __call__(self, inputs: Tensor, uniforms: Tensor) -> Samples:
        """One caption for each entry of `inputs`.

        A caption depends on its own row of `uniforms` [captions, MAX_TOKENS], which are from
        [0, 1), and not on the other captions in the batch.
        """
        vocabulary, device = self.decoder.vocabulary, self.decoder.device
        roots, state = self.roots(inputs), self.decoder.decoding_state()
        numbers = {root: number for number, root in enumerate(dict.fromkeys(roots))}
        state.keep(inputs.new_tensor([root[0] for root in numbers]))

        tokens = inputs.new_full([len(numbers)], vocabulary.start)  # [branches]
        words = inputs.new_zeros(len(numbers))  # [branches]
        unfinished = torch.arange(len(inputs), device=device)
        branches = inputs.new_tensor([numbers[root] for root in roots])  # [unfinished captions]
        captions: list[list[int]] = [[] for _ in roots]
        nll, uniforms = torch.zeros(len(inputs), device=device), uniforms.to(device)
        for position in range(MAX_TOKENS):
            logits = self.allowed.apply(state.step(tokens).float(), words, position)
            probabilities, random = logits.softmax(dim=1), uniforms[unfinished, position]
            chosen = self.choose(
                SamplingStep(position, logits, probabilities, unfinished, branches, random)
            )
            nll[unfinished] -= probabilities[branches, chosen].log()
            for caption, token in zip(unfinished.tolist(), chosen.tolist(), strict=True):
                captions[caption].append(token)

            active = chosen != vocabulary.end
            if not active.any():
                break
            extended = (branches * len(vocabulary) + chosen)[active]
            forks, branches = extended.unique(return_inverse=True)
            parents, tokens = forks // len(vocabulary), forks % len(vocabulary)
            state.keep(parents)
            unfinished, words = (
                unfinished[active],
                words[parents] + self.allowed.starts_word[tokens],
            )
        return Samples(captions, nll.cpu() / torch.tensor([len(each) for each in captions]))

    def roots(self, inputs: Tensor) -> list[tuple[int, ...]]:
        """For each caption, a key that starts with its input. Equal keys start as one branch."""
        return [(number,) for number in inputs.tolist()]

    def choose(self, step: SamplingStep) -> Tensor:
        """The next token of each unfinished caption."""
        probabilities = step.probabilities
        if self.temperature != 1:
            probabilities = step.logits.div_(self.temperature).softmax(dim=1)
        return inverse_cdf(probabilities, step.branches, step.uniforms)


def inverse_cdf(probabilities: Tensor, rows: Tensor, uniforms: Tensor) -> Tensor:
    """A token from each of `rows`, by bisecting its cumulative distribution at a uniform number."""
    cumulative, size = probabilities.cumsum(dim=1), probabilities.shape[1]
    points = (1 - uniforms) * cumulative[rows, -1]  # in (0, total]
    tokens = torch.zeros_like(rows)
    for power in reversed(range(size.bit_length())):
        further = (tokens + 2**power).clamp(max=size - 1)
        tokens = torch.where(cumulative[rows, further - 1] < points, further, tokens)
    if probabilities.is_cuda:  # a GPU's parallel sums need not stay flat across a masked token
        likeliest = probabilities.argmax(dim=1)[rows]
        tokens = torch.where(probabilities[rows, tokens] == 0, likeliest, tokens)
    return tokens
