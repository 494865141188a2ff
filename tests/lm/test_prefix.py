"""The prefix decoder against transformers' own forward pass and search."""

import numpy as np
import pytest
import torch
from peft import LoraConfig, inject_adapter_in_model
from PIL import Image
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
)

from stylecap.config import SearchSettings
from stylecap.decode.search import beam_search
from stylecap.errors import StylecapError
from stylecap.lm.prefix import PrefixDecoder, PrefixModel
from stylecap.lm.pretrained import Base, Prompt
from stylecap.vision.backbone import Backbone
from tests import toy


def decoder_of(name, memory):
    vocabulary, prompt = Base(name).tokens()
    return PrefixDecoder(PrefixModel(Base(name), prompt, None).eval(), vocabulary, memory)


@torch.no_grad()
def test_cached_tokens_and_the_prompt_give_the_vision_language_models_own_logits(bases):
    name, rng = bases["vlm"], np.random.default_rng(0)
    photo = Image.fromarray(rng.integers(256, size=(32, 32, 3), dtype=np.uint8))
    settings = toy.params(features={"backend": "vlm", "backbone": name}).features
    grid = Backbone(settings, torch.device("cpu"))([photo])
    assert grid.shape == (1, 16, 16)
    decoder = decoder_of(name, torch.from_numpy(grid))
    tokens = torch.tensor([[decoder.vocabulary.start, *decoder.vocabulary.encode("a dog")[:-1]]])
    ours = decoder.logits(torch.tensor([0]), tokens, tokens >= 0)

    text = "<s>User:<image> Assistant: a dog"
    inputs = AutoProcessor.from_pretrained(name)(text=text, images=[photo], return_tensors="pt")
    theirs = AutoModelForImageTextToText.from_pretrained(name)(**inputs).logits[0]
    torch.testing.assert_close(ours, theirs[-len(ours) :, : ours.shape[1]], atol=0.02, rtol=0)


@torch.no_grad()
def test_the_decoding_state_follows_any_choice_of_rows(bases):
    torch.manual_seed(0)
    decoder = decoder_of(bases["llama"], torch.randn(5, 3, 16))
    for _ in range(2):  # the second state starts from the same cached prefixes
        decoding_state, inputs = decoder.decoding_state(), torch.arange(5)
        written = torch.zeros(5, 0, dtype=torch.long)
        for count in (9, 12, 400, 7, 2, 1, 3):  # 400 rows outgrow the cache
            written = torch.cat([written, torch.randint(200, (len(written), 1))], dim=1)
            last = torch.zeros_like(written, dtype=torch.bool).index_fill(1, torch.tensor(-1), True)
            whole = decoder.logits(inputs, written, last)
            torch.testing.assert_close(
                decoding_state.step(written[:, -1]), whole, atol=1e-4, rtol=1e-4
            )
            rows = torch.randint(len(written), (count,))
            decoding_state.keep(rows)
            written, inputs = written[rows], inputs[rows]


def test_packed_rows_with_lora_get_the_states_and_gradients_of_peft_on_padded_ones(bases):
    torch.manual_seed(0)
    vocabulary, prompt = Base(bases["llama"]).tokens()
    ours, computed = PrefixModel(Base(bases["llama"]), prompt, 2).eval(), []
    for weight in ours.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.1)
    theirs = AutoModelForCausalLM.from_pretrained(bases["llama"]).base_model
    inject_adapter_in_model(LoraConfig(r=2, lora_alpha=4, target_modules="all-linear"), theirs)
    theirs.load_state_dict(ours.body.state_dict())
    ours.body.norm.register_forward_hook(lambda *call: computed.append(call[-1].shape[:2].numel()))

    memory, inputs = torch.randn(3, 4, 16, requires_grad=True), torch.tensor([2, 0, 2, 2])
    tokens = torch.tensor([[0, 5, 6, 7], [0, 5, 0, 0], [0, 5, 8, 7], [0, 5, 6, 0]])
    mask, direction = torch.arange(4) < torch.tensor([[4], [2], [4], [3]]), torch.randn(16)
    padded = torch.cat([ours.prompted(memory[inputs]), ours.embed(tokens)], dim=1)

    def with_gradients(states, network):
        weights = [memory, *(weight for weight in network.parameters() if weight.requires_grad)]
        return states[mask], torch.autograd.grad((states[mask] @ direction).sum(), weights)

    torch.testing.assert_close(
        with_gradients(PrefixDecoder(ours, vocabulary, memory).states(inputs, tokens, mask), ours),
        with_gradients(theirs(inputs_embeds=padded).last_hidden_state[:, -4:], theirs),
        atol=1e-4,
        rtol=1e-3,
    )
    assert computed == [
        1 + 2 * 4 + 8
    ]  # the prompt, two prefixes, and the captions' distinct starts


@torch.no_grad()
def test_greedy_search_writes_what_generate_does(bases):
    torch.manual_seed(0)
    decoder = decoder_of(bases["llama"], torch.randn(4, 3, 16))
    vocabulary, model = decoder.vocabulary, AutoModelForCausalLM.from_pretrained(bases["llama"])
    start = model.get_input_embeddings()(torch.zeros(4, 1, dtype=torch.long))
    theirs = model.generate(
        inputs_embeds=torch.cat([start, decoder.memory, start], dim=1),
        max_new_tokens=8,
        suppress_tokens=[*vocabulary.unwritable, *range(len(vocabulary), model.config.vocab_size)],
        begin_suppress_tokens=sorted(set(range(len(vocabulary))) - set(vocabulary.word_starts)),
    )
    ours = beam_search(decoder, SearchSettings(beam_size=1, max_words=30, length_penalty=0))
    assert [tokens[:8] for tokens in ours] == theirs.tolist()


@pytest.mark.parametrize("family", ["stablelm", "falcon"])
def test_a_model_that_would_write_without_its_cache_is_refused(family, tmp_path):
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = AutoConfig.for_model(family, vocab_size=12, num_hidden_layers=1, **sizes)
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    with pytest.raises(StylecapError, match=f"is a `{family}` model, whose attention"):
        PrefixModel(Base(str(tmp_path)), Prompt([], []), None)


@pytest.mark.parametrize(
    ("features", "message"),
    [({"backbone": "llama"}, "is a `llama` model"), ({"size": 36}, "needs a multiple of 8")],
)
def test_the_vlm_back_end_refuses_what_it_cannot_see_through(bases, features, message):
    features = features | {"backend": "vlm", "backbone": bases[features.get("backbone", "vlm")]}
    with pytest.raises(StylecapError, match=message):
        Backbone(toy.params(features=features).features, torch.device("cpu"))
