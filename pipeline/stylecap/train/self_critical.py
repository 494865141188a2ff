"""The self-critical step (Rennie et al., 2017): SACO's Eq. 16, and MemCap's Eq. 8 and 9."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from stylecap.config import GREEDY, SelfCriticalSettings
from stylecap.decode.logits import LogitsMask
from stylecap.decode.sample import sample
from stylecap.decode.search import beam_search
from stylecap.lm.decoder import Decoder, teacher_forcing
from stylecap.train.rewards import Reward, Scores, Source


def self_critical_terms(
    decoder: Decoder,
    sources: Sequence[Source],
    rewards: Mapping[str, Reward[Source]],
    settings: SelfCriticalSettings,
) -> dict[str, Tensor]:
    """The `policy` loss of captions sampled for the `sources` that `decoder` has read.

    Each reward's mean is returned too, for the curves.
    """
    count, decode = len(decoder), decoder.vocabulary.decode
    inputs = torch.arange(count, device=decoder.device).repeat_interleave(settings.samples)
    sampled = sample(decoder, inputs, GREEDY.max_words, settings.temperature)
    texts = [decode(caption) for caption in sampled]
    repeated, greedy = [sources[i] for i in inputs.tolist()], None
    if settings.baseline == "greedy":
        greedy = [decode(caption) for caption in beam_search(decoder, GREEDY)]
    torch.clear_autocast_cache()  # weights that were cast while sampling carry no gradient

    terms, total = {}, np.zeros((count, settings.samples))
    for name, reward in rewards.items():
        scores = reward.score(repeated, texts).reshape(count, settings.samples)
        baseline = reward.score(sources, greedy)[:, None] if greedy else mean_of_others(scores)
        total += reward.weight * advantage(scores, baseline, reward.sign_only)
        terms[name] = torch.tensor(scores.mean())
    policy = policy_loss(decoder, inputs, sampled, total.ravel(), settings.temperature)
    return {"policy": policy} | terms


def advantage(scores: Scores, baseline: Scores, sign_only: bool = False) -> Scores:
    """SACO's Eq. 16: a sample's reward less the baseline's. MemCap's Eq. 9 also uses its sign."""
    gain = scores - baseline
    return np.sign(gain.round(9)) if sign_only else gain


def mean_of_others(scores: Scores) -> Scores:
    """For each sample of `scores` [inputs, samples], the mean of its input's other samples."""
    return (scores.sum(axis=1, keepdims=True) - scores) / (scores.shape[1] - 1)


def policy_loss(
    decoder: Decoder,
    inputs: Tensor,
    captions: Sequence[Sequence[int]],
    advantages: Scores,
    temperature: float = 1,
) -> Tensor:
    """REINFORCE: the mean of -advantage x log p(caption), with p as the sampler had it."""
    vocabulary, device = decoder.vocabulary, decoder.device
    tokens, targets, mask = teacher_forcing(captions, vocabulary.start, device)
    logits = decoder.logits(inputs, tokens, mask).float() / temperature
    logits = LogitsMask(vocabulary, GREEDY.max_words, device).apply_along(logits, targets, mask)
    nll = F.cross_entropy(logits, targets[mask], reduction="none")  # [tokens]
    weights = torch.as_tensor(advantages, dtype=torch.float32, device=device)
    return (weights[:, None].expand_as(mask)[mask] * nll).sum() / len(captions)
