"""Beam search of width 3, from encoded photos to captions, in one batch.

The small decoder is the workspace's trained one. distilgpt2 has its published weights and so writes
free text, which both sides end after 12 words by the same rules.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import GPT2LMHeadModel

from benchmarks.races.race import Race, Run, cpu_params, photos, within
from stylecap import paths
from stylecap.config import SearchSettings
from stylecap.decode.logits import LogitsMask
from stylecap.decode.search import beam_search
from stylecap.hardware import find_device, keep_freed_memory
from stylecap.lm.gpt2 import Gpt2Decoder, load_pretrained, new_gpt2, shaped_as
from stylecap.lm.pretrained import Base
from stylecap.saco.model import Saco
from stylecap.store.grids import Grids
from stylecap.store.manifest import Request
from stylecap.text.vocabulary import MAX_TOKENS

DEVICE = find_device("auto")
PHOTOS, PHOTOS_FOR_DISTILGPT2 = 100, 8


@torch.no_grad()
def set_up(pretrained: str | None) -> tuple[Gpt2Decoder, SearchSettings]:
    keep_freed_memory()
    torch.manual_seed(0)
    params = cpu_params()
    if pretrained:
        base = Base(pretrained)
        vocabulary, _ = base.tokens()
        gpt2 = new_gpt2(shaped_as(base, params.saco.network), vocabulary).eval()
        load_pretrained(gpt2, base)
        memory = torch.randn(PHOTOS_FOR_DISTILGPT2, 50, 768, device=DEVICE)
        search = params.generate.saco.model_copy(update={"max_words": 12})
        return Gpt2Decoder(gpt2.to(DEVICE), vocabulary, memory, exact_head=True), search
    network = Saco.load(paths.weights("saco", "train")).to(DEVICE)
    network.prior = None  # which the rival cannot add
    names = [photo.id for photo in photos() if photo.split == "val"][:PHOTOS]
    requests = [Request(name, network.styles[-1]) for name in names]
    grids = Grids(paths.GRIDS).of(requests)
    decoder = network.read(requests, grids)
    assert isinstance(decoder, Gpt2Decoder), "this race needs a workspace at the `cpu` size"
    return decoder, params.generate.saco


def generate(pretrained: str | None) -> Run:
    decoder, search = set_up(pretrained)
    vocabulary, model = decoder.vocabulary, GPT2LMHeadModel(decoder.gpt2.config).eval().to(DEVICE)
    model.transformer.load_state_dict(decoder.gpt2.state_dict())
    rules = LogitsMask(vocabulary, search.max_words, DEVICE)

    def ruled(tokens: Tensor, scores: Tensor) -> Tensor:
        return rules.apply(scores, rules.starts_word[tokens].sum(dim=1), tokens.shape[1] - 1)

    def run() -> list[str]:
        written = model.generate(
            torch.full((len(decoder), 1), vocabulary.start, device=DEVICE),
            encoder_hidden_states=decoder.memory,
            num_beams=search.beam_size,
            length_penalty=search.length_penalty,
            max_new_tokens=MAX_TOKENS - 1,
            logits_processor=[ruled],
            pad_token_id=vocabulary.end,
        )
        return [vocabulary.decode(caption) for caption in written[:, 1:].tolist()]

    return run


def our_search(pretrained: str | None) -> Run:
    decoder, search = set_up(pretrained)
    return lambda: list(map(decoder.vocabulary.decode, beam_search(decoder, search)))


def same_captions(expected: Any, found: Any) -> dict[str, float]:
    return within("other captions", sum(a != b for a, b in zip(expected, found, strict=True)), 0)


def race(
    pretrained: str | None, work: str, must: float | None = None, aim: float | None = None
) -> Race:
    sides = partial(generate, pretrained), partial(our_search, pretrained)
    return Race("transformers' `generate`", work, *sides, same_captions, must, aim)


BEAM = race(None, f"{PHOTOS} captions, at the `cpu` size", 2, 4)
BEAM_DISTILGPT2 = race("distilbert/distilgpt2", f"{PHOTOS_FOR_DISTILGPT2} captions, by distilgpt2")
