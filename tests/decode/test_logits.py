import torch

from stylecap.decode.logits import GuidedDecoder
from tests.decode.test_search import both


@both
def test_guidance_adds_a_share_of_the_gap_in_log_probability(make):
    styled, plain = make("a b c", 2), make("a b c", 2, seed=1)
    start = torch.full([2], styled.vocabulary.start)
    ours, theirs = (
        each.decoding_state().step(start).log_softmax(dim=1) for each in (styled, plain)
    )
    guided = GuidedDecoder(styled, plain, 0.3).decoding_state().step(start).log_softmax(dim=1)
    torch.testing.assert_close(guided, (ours + 0.3 * (ours - theirs)).log_softmax(dim=1))
