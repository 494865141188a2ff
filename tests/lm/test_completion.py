from collections import Counter

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

from stylecap.errors import StylecapError
from stylecap.lm.completion import Branch, Completer, _pick
from stylecap.lm.pretrained import Base

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def model(bases):
    return Completer(Base(bases["llama"]), "fp32", CPU)


def test_branches_of_unequal_prompts_are_what_transformers_generates(model, bases):
    encode = model.vocabulary.encode_as_is
    prompts = [encode("a dog is on the hill"), encode("the boat")]
    branches = [Branch(0, encode(" near")), Branch(1, encode(" stands on a")), Branch(0, [9, 70])]
    reference, ends = (
        AutoModelForCausalLM.from_pretrained(bases["llama"]),
        model.vocabulary.line_ends,
    )
    never = sorted({*model.vocabulary.unwritable, *range(len(model.vocabulary), 403)} - set(ends))
    never = [token for token in never if token < reference.config.vocab_size]
    for branch, line in zip(branches, model.complete(prompts, branches, 30), strict=True):
        ids = torch.tensor([[*prompts[branch.prompt], *branch.given]])
        options = {"max_new_tokens": 30, "suppress_tokens": never, "eos_token_id": ends}
        written = reference.generate(ids, **options)[0, ids.shape[1] :].tolist()
        assert line.text == model.vocabulary.decode(written)
        assert line.whole == (written[-1] in ends)


def test_a_seed_decides_a_draw_and_a_banned_token_is_never_drawn(model):
    def drawn(seeds, banned=()):
        branches = [Branch(0, [70], seed) for seed in seeds]
        return [line.text for line in model.complete([[80, 90]], branches, 1, 1.0, banned)]

    seeds = [f"{n:x}" for n in range(1, 30)]
    assert drawn(seeds)[::-1] == drawn(seeds[::-1])
    (usual, _), *_ = Counter(filter(None, drawn(seeds))).most_common()
    banned = [n for n, piece in enumerate(model.vocabulary.pieces) if piece.strip() == usual]
    assert usual not in drawn(seeds, banned)


def test_min_p_drops_the_unlikely_and_keeps_the_others_odds():
    scores, rng = torch.tensor([0.02, 0.6, 0.3, 0.02]).log(), np.random.default_rng(0)
    picks = Counter(_pick(scores, rng, 0.5) for _ in range(1000))
    assert set(picks) == {1, 2}
    assert picks[1] / 1000 == pytest.approx(0.36 / (0.36 + 0.09), abs=0.04)


def test_another_kind_of_model_names_the_setting(bases):
    with pytest.raises(StylecapError, match=r"memcap\.writer\.model: .* is a `gpt2` model"):
        Completer(Base(bases["gpt2"], key="memcap.writer.model"), "fp32", CPU)
