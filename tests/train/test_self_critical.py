import numpy as np
import pytest
import torch
from pycocoevalcap.cider.cider import Cider

from stylecap.config import GREEDY
from stylecap.decode.sample import sample
from stylecap.decode.search import beam_search
from stylecap.lm.decoder import likelihood_loss
from stylecap.train.rewards import CiderReward, Reward
from stylecap.train.self_critical import policy_loss, self_critical_terms
from tests import toy
from tests.decode.test_search import gpt2_decoder, lstm_decoder


@pytest.mark.parametrize("make", [gpt2_decoder, lstm_decoder])
def test_the_caption_loss_is_the_mean_of_each_captions_mean(make):
    decoder = make("a b c d", 3)
    captions = [decoder.vocabulary.encode(text) for text in ("a", "b c d a b", "c c")]
    literal = [-toy.log_probability(decoder, i, c).sum() / len(c) for i, c in enumerate(captions)]
    torch.testing.assert_close(likelihood_loss(decoder, captions), sum(literal) / 3)


def as_sampled(decoder, row, caption):
    """The sampler may not start with the end, and has no choice but it after 30 words."""
    each = toy.log_probability(decoder, row, caption)[:30]
    empty = toy.log_probability(decoder, row, [decoder.vocabulary.end])[0]
    return each.sum() - (1 - empty.exp()).log()


def test_an_end_that_was_forced_teaches_nothing():
    decoder = lstm_decoder("a b c d", 1)
    decoder.lstm.w_o.bias.data[decoder.vocabulary.unwritable] = -1e4
    caption = decoder.vocabulary.encode("a b c " * 10)
    loss = policy_loss(decoder, torch.tensor([0]), [caption], np.ones(1))
    torch.testing.assert_close(loss, -as_sampled(decoder, 0, caption))


@pytest.mark.parametrize("baseline", ["greedy", "mean"])
def test_the_policy_loss_is_reinforce_with_a_baseline(baseline):
    decoder, letters = lstm_decoder("a b c d", 2), ["a", "b"]
    decoder.lstm.w_o.bias.data[decoder.vocabulary.unwritable] = -1e4
    drawing = {"samples": 3, "temperature": 1.0}
    settings = toy.params(saco_finetune=drawing | {"baseline": baseline}).saco_finetune
    rewards = {
        "hits": Reward(lambda wanted, texts: np.array(list(map(str.count, texts, wanted))), 2.0),
        "length": Reward(lambda _, texts: np.array(list(map(len, texts))), -0.5, sign_only=True),
    }
    torch.manual_seed(5)
    terms = self_critical_terms(decoder, letters, rewards, settings)

    torch.manual_seed(5)
    drawn = sample(decoder, torch.tensor([0, 0, 0, 1, 1, 1]), 30)
    texts = list(map(decoder.vocabulary.decode, drawn))
    greedy = list(map(decoder.vocabulary.decode, beam_search(decoder, GREEDY)))
    literal = 0
    for n, (caption, text) in enumerate(zip(drawn, texts, strict=True)):
        row, letter = n // 3, letters[n // 3]
        others = [texts[k] for k in range(3 * row, 3 * row + 3) if k != n]
        rivals = [greedy[row]] if baseline == "greedy" else others
        gain = 2 * (text.count(letter) - np.mean([rival.count(letter) for rival in rivals]))
        gain += 0.5 * np.sign(np.mean([len(rival) for rival in rivals]) - len(text))
        literal -= gain * as_sampled(decoder, row, caption) / 6
    assert literal != 0
    torch.testing.assert_close(terms["policy"], literal)
    assert terms["length"] == pytest.approx(np.mean(list(map(len, texts))))


def test_a_temperature_is_that_of_both_the_samples_and_their_gradient():
    """Halving the temperature is doubling the logits."""
    rewards, losses = {"length": Reward(lambda _, texts: np.array(list(map(len, texts))))}, []
    for temperature, scale in ((0.5, 1), (1.0, 2), (1.0, 1)):
        decoder = lstm_decoder("a b c d", 2)
        for weight in decoder.lstm.w_o.parameters():
            weight.data *= scale
        settings = {"samples": 4, "baseline": "mean", "temperature": temperature}
        torch.manual_seed(5)
        terms = self_critical_terms(
            decoder, "ab", rewards, toy.params(saco_finetune=settings).saco_finetune
        )
        losses.append(terms["policy"].item())
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)
    assert losses[0] != pytest.approx(losses[2], rel=1e-2)


def test_sampling_under_autocast_does_not_cut_the_gradient():
    decoder = gpt2_decoder("a b c d", 4)
    reward = Reward(lambda _, texts: np.array(list(map(len, texts)), float))
    with torch.autocast("cpu"):
        terms = self_critical_terms(decoder, range(4), {"r": reward}, toy.params().saco_finetune)
    terms["policy"].backward()
    assert all(weight.grad is not None for weight in decoder.gpt2.parameters())


def test_the_reward_is_pycocoevalcaps_cider_with_the_end_as_a_word():
    references = {0: ["a dog runs", "a brown dog"], 1: ["a cat sleeps with a toy"], 2: ["two men"]}
    captions = ["a dog runs with a", "a cat sleeps", "two men"]
    _, expected = Cider().compute_score(
        {key: [f"{text} END" for text in texts] for key, texts in references.items()},
        {key: [f"{text} END"] for key, text in enumerate(captions)},
    )
    np.testing.assert_allclose(CiderReward(references)([0, 1, 2], captions), expected, atol=1e-6)
