from collections import Counter

import pytest
import torch

from stylecap.decode.sample import Sampler, sample
from tests import toy
from tests.decode.test_search import both, gpt2_decoder


@both
def test_samples_follow_the_decoders_distribution(make):
    decoder = make("a b c", 2)
    counts = Counter(caption[0] for caption in sample(decoder, torch.ones(4000).long(), 1))
    words = decoder.vocabulary.word_ids("abc")
    expected = torch.cat([toy.log_probability(decoder, 1, [w]) for w in words]).softmax(dim=0)
    assert [counts[word] / 4000 for word in words] == pytest.approx(expected.tolist(), abs=0.03)


def test_a_samples_nll_is_its_mean_negative_log_probability():
    decoder = gpt2_decoder("a b c d", 2)
    decoder.vocabulary.unwritable, decoder.vocabulary.word_starts = [], list(range(7))
    captions, nll = Sampler(decoder, 90)(torch.tensor([1, 0]), torch.rand(2, 96))
    expected = [-toy.log_probability(decoder, 1 - i, c).mean() for i, c in enumerate(captions)]
    torch.testing.assert_close(nll, torch.stack(expected), atol=1e-4, rtol=1e-4)
