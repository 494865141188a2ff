from collections import Counter

import numpy as np
import pytest
import torch

from stylecap.compat.continuations import ContinuationSampler, best_prefixes
from stylecap.compat.ranker import Evidence
from stylecap.config import RankingSettings, WritingSettings
from stylecap.decode.candidates import Candidates
from stylecap.decode.writer import Writer
from stylecap.store.manifest import Request
from stylecap.text.vocabulary import Vocabulary
from tests import toy
from tests.decode.test_search import both, gpt2_decoder


def continued(decoder, inputs, max_words, temperature, prefixes):
    uniforms = torch.rand(len(inputs), 96, generator=torch.Generator().manual_seed(0))
    return ContinuationSampler(decoder, max_words, temperature, prefixes)(inputs, uniforms)


@both
def test_a_caption_begins_with_its_prefix_and_goes_on(make):
    decoder, rng = make("a b c d", 3), np.random.default_rng(0)
    prefixes = [tuple(rng.integers(3, 7, rng.integers(1, 6)).tolist()) for _ in range(60)]
    captions, _ = continued(decoder, torch.arange(60) % 3, 9, 0.7, prefixes)
    for prefix, (*words, last) in zip(prefixes, captions, strict=True):
        assert tuple(words[: len(prefix)]) == prefix
        assert len(prefix) < len(words) <= 9
        assert last == decoder.vocabulary.end


@both
def test_a_prefix_with_no_room_left_just_ends(make):
    decoder = make("a b c d", 1)
    captions, nll = continued(decoder, torch.tensor([0]), 3, 0.01, [(3, 4, 5)])
    assert captions == [[3, 4, 5, decoder.vocabulary.end]]
    assert nll.isfinite().all()


@pytest.mark.parametrize("max_words", [2, 5])
def test_a_word_piece_never_joins_the_last_word_of_a_prefix(max_words):
    decoder = gpt2_decoder("a b c d", 1)
    decoder.vocabulary.word_starts, decoder.vocabulary.word_parts = [3, 4], [5, 6]
    inputs, prefixes = torch.zeros(200, dtype=int), [(3, 5, 4)] * 200
    captions, _ = continued(decoder, inputs, max_words, 3.0, prefixes)
    expected = {decoder.vocabulary.end} if max_words == 2 else {3, 4}
    assert {caption[3] for caption in captions} == expected


def test_a_chinese_prefix_goes_on():
    decoder = gpt2_decoder("a", 1)
    decoder.vocabulary = Vocabulary.of_words(["狗"], 1)
    captions, _ = continued(decoder, torch.tensor([0]), 2, 1.0, [(3,)])
    assert decoder.vocabulary.decode(captions[0]) == "狗狗"


def test_the_word_after_a_prefix_is_sampled_as_the_decoder_would_if_it_went_on():
    decoder, prefix, rows = gpt2_decoder("a b c d", 1), (4, 3), 3000
    captions, _ = continued(decoder, torch.zeros(rows, dtype=int), 3, 2.0, [prefix] * rows)
    with torch.no_grad():
        own = [toy.log_probability(decoder, 0, [*prefix, word])[-1] for word in range(3, 7)]
    counts = Counter(caption[2] for caption in captions)
    expected = (torch.stack(own) / 2).softmax(dim=0).tolist()
    assert [counts[word] / rows for word in range(3, 7)] == pytest.approx(expected, abs=0.03)


def test_a_continuations_nll_counts_its_prefix_too():
    decoder = gpt2_decoder("a b c d", 2)
    decoder.vocabulary.unwritable, decoder.vocabulary.word_starts = [], list(range(7))
    captions, nll = continued(decoder, torch.arange(2), 90, 0.7, [(3,), (6, 5, 4)])
    expected = [-toy.log_probability(decoder, i, c).mean() for i, c in enumerate(captions)]
    torch.testing.assert_close(nll, torch.stack(expected), atol=1e-4, rtol=1e-4)


def test_prefixes_are_the_best_different_captions():
    candidates = Candidates(
        [[3, 0], [4, 5, 0], [4, 5, 0], [6, 0]], ["a", "b c", "b c", "d"], np.zeros(4)
    )
    scores = np.array([0.0, 3, 2, 1])
    assert best_prefixes(candidates, scores, 2) == [(4, 5), (6,)]
    assert best_prefixes(Candidates([[4, 5, 9, 0]], ["B c."], np.zeros(1)), np.zeros(1), 1) == [
        (4, 5)
    ]
    assert best_prefixes(candidates, scores, 4) == [(4, 5), (6,), (3,), (4, 5)]
    sentences = Candidates([[4, 5, 9, 1], [6, 1]], ["A dog.", "Dogs"], np.zeros(2))
    assert best_prefixes(sentences, np.zeros(2), 2) == [(4, 5), (6,)]


def test_continuations_are_measured_against_the_free_captions_and_do_not_vote(ranker):
    free, continuations = ["a dog runs", "a dog sits", "a kite"], ["a dog runs home"] * 4

    def agreement(texts, count=0):
        return ranker.scores(texts, np.zeros(len(texts)), "romantic", Evidence(), count).agreement

    expected = [*agreement(free), *[agreement([*free, continuations[0]])[-1]] * 4]
    np.testing.assert_allclose(agreement(free + continuations, 4), expected)
    assert not agreement(free[:1] + continuations, 4).any()  # a lone caption has none to agree with


def test_a_writer_continues_the_best_factual_caption(ranker):
    words = "dog boat horse kite beach hill street"
    styled, plain = gpt2_decoder(words, 6), gpt2_decoder(words, 6, seed=1)
    styled.matches = torch.zeros(6, len(styled.vocabulary))
    styled.matches[:, styled.vocabulary.word_ids(["kite", "hill", "boat"])] = 3

    def complete(prefixes, plainly=True, strength=0.0, styles=("romantic",) * 6):
        weights = {"style": 0.0, "variety": 0.0, "fluency": 0.0, "match": 100.0}
        sizes = {"samples": 0, "plain_samples": 200, "stems": prefixes, "grafts": 1}
        ranking = RankingSettings(temperature=3.0, **sizes, **weights)
        search = {"beam_size": 1, "max_words": 5, "length_penalty": 1.0, "strength": strength}
        settings = WritingSettings(**search, ranking=ranking)
        written = Writer(settings, ranker, plainly).write(
            lambda some: plain if some[0].style == "factual" else styled,
            [Request("p", style) for style in styles],
            count=2,
        )
        return [{"kite", "hill", "boat"} <= set(first.split()) for first, _ in written]

    assert complete(0) == complete(1, plainly=False) == [False] * 6
    assert complete(1) == complete(1, strength=0.5) == [True] * 6
    assert complete(1, styles=["romantic", "factual"] * 3) == [True, False] * 3
