from itertools import product

import pytest
import torch
from transformers import GPT2LMHeadModel

from stylecap.config import SearchSettings
from stylecap.decode.sample import sample
from stylecap.decode.search import beam_search
from stylecap.lm.gpt2 import Gpt2Decoder, new_gpt2
from stylecap.lm.lstm import TopDownLstm
from stylecap.text.vocabulary import Vocabulary
from tests import toy


def gpt2_decoder(words, inputs, seed=0):
    torch.manual_seed(seed)
    vocabulary = Vocabulary.of_corpus([words], 1)
    gpt2 = new_gpt2(toy.params().saco.network, vocabulary).eval()
    for weight in gpt2.parameters():  # fresh weights give nearly the same logits everywhere
        if weight.ndim > 1:
            torch.nn.init.normal_(weight, std=0.3)
    return Gpt2Decoder(gpt2, vocabulary, torch.randn(inputs, 5, 16))


def lstm_decoder(words, inputs, seed=0):
    torch.manual_seed(seed)
    lstm = TopDownLstm(toy.params().updown.network, Vocabulary.of_corpus([words], 1), 6).eval()
    torch.nn.init.normal_(lstm.w_o.weight, std=2)
    mask = torch.arange(4) < torch.randint(1, 5, (inputs, 1))
    return lstm.read(torch.randn(inputs, 4, 6), mask, torch.randn(inputs, 32))


both = pytest.mark.parametrize("make", [gpt2_decoder, lstm_decoder])


@pytest.mark.parametrize(("beams", "penalty"), [(1, 0.0), (3, 1.0), (3, 0.0), (4, 0.7)])
def test_captions_equal_those_of_transformers_generate(beams, penalty):
    decoder = gpt2_decoder("a b c d e f g", 16, seed=1)
    decoder.memory *= 3
    decoder.gpt2.wte.weight.data[decoder.vocabulary.end] *= 3  # so that captions do end
    vocabulary, reference = decoder.vocabulary, GPT2LMHeadModel(decoder.gpt2.config).eval()
    reference.transformer.load_state_dict(decoder.gpt2.state_dict())
    expected = reference.generate(
        torch.full((16, 1), vocabulary.start),
        encoder_hidden_states=decoder.memory,
        **({"num_beams": beams, "length_penalty": penalty} if beams > 1 else {}),
        min_new_tokens=1,
        max_new_tokens=61,
        suppress_tokens=vocabulary.unwritable,
        pad_token_id=vocabulary.end,
    )
    found = beam_search(
        decoder, SearchSettings(beam_size=beams, max_words=60, length_penalty=penalty)
    )
    pairs = [
        (vocabulary.decode(ours), vocabulary.decode(theirs[1:]))
        for ours, theirs in zip(found, expected.tolist(), strict=True)
        if vocabulary.end in theirs and len(ours) < 60  # the two close a cut caption differently
    ]
    assert len({theirs for _, theirs in pairs}) >= 4
    assert [ours for ours, _ in pairs] == [theirs for _, theirs in pairs]


@both
def test_a_wide_beam_finds_the_likeliest_of_all_captions(make):
    decoder = make("a b", 3)
    words, end = decoder.vocabulary.word_ids("ab"), decoder.vocabulary.end
    every = [[*caption, end] for n in (1, 2, 3) for caption in product(words, repeat=n)]
    found = beam_search(decoder, SearchSettings(beam_size=14, max_words=3, length_penalty=1.0))
    for row, caption in enumerate(found):
        assert caption == max(every, key=lambda c: toy.log_probability(decoder, row, c).mean())


@both
def test_captions_are_never_empty_too_long_or_left_with_a_placeholder(make):
    decoder = make("a b , c d e f g h", 8)
    found = beam_search(decoder, SearchSettings(beam_size=3, max_words=4, length_penalty=3.0))
    texts = [decoder.vocabulary.decode(c) for c in found + sample(decoder, torch.arange(8), 4)]
    assert max(len(text.split()) for text in texts) == 4
    assert all(text[0].isalpha() and "<" not in text for text in texts)
    assert all(text[-1].isalpha() for text in texts if len(text.split()) == 4)


@both
def test_a_padded_batch_gives_the_logits_of_stepping_through_each_caption(make):
    decoder = make("a b c d", 3)
    inputs, lengths = torch.tensor([2, 0, 2, 1, 1]), torch.tensor([2, 7, 1, 3, 2])
    tokens, mask = torch.randint(3, 7, (5, 7)), torch.arange(7) < lengths[:, None]
    expected = []
    for row, length in enumerate(lengths):
        state = decoder.decoding_state()
        state.keep(inputs[[row]])
        expected += [state.step(tokens[[row], t]) for t in range(length)]
    torch.testing.assert_close(decoder.logits(inputs, tokens, mask), torch.cat(expected))


def test_gpt2s_kv_cache_follows_any_choice_of_rows():
    decoder, rng = gpt2_decoder("a b c d", 6), torch.Generator().manual_seed(0)
    state, inputs, tokens = decoder.decoding_state(), torch.arange(6), torch.zeros(6, 0).long()
    for count in (9, 4, 7, 2, 3, 1):
        for _ in range(1 + count % 2):
            rows = torch.randint(len(inputs), (count,), generator=rng)
            state.keep(rows)
            inputs, tokens = inputs[rows], tokens[rows]
        tokens = torch.cat([tokens, torch.randint(3, 7, (count, 1), generator=rng)], dim=1)
        expected = decoder.logits(inputs, tokens, tokens >= 0).view(count, tokens.shape[1], -1)
        torch.testing.assert_close(state.step(tokens[:, -1]), expected[:, -1], atol=1e-4, rtol=1e-4)
