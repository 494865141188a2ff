from dataclasses import replace

import numpy as np
import pytest
import torch
from pycocoevalcap.cider.cider import Cider

from stylecap.compat.ranker import Evidence, Ranker
from stylecap.config import RankingSettings, WritingSettings
from stylecap.decode.writer import Writer
from stylecap.eval.cider import CiderD
from stylecap.store.manifest import Request
from tests import toy
from tests.decode.test_search import gpt2_decoder

SEARCH = {"beam_size": 2, "max_words": 6, "length_penalty": 1.0}


def test_agreement_is_pycocoevalcaps_cider_against_the_other_candidates(ranker):
    texts = ["a dog runs", "a dog runs on grass", "a cat runs", "two men"]
    closed = [f"{text} <eos>" for text in texts]
    others = {i: closed[:i] + closed[i + 1 :] for i in range(4)}
    # Documents of their own, so that some n-grams are rare.
    references = others | {i: [f"word{i} <eos>"] for i in range(4, 20)}
    _, expected = Cider().compute_score(references, {i: [(closed * 5)[i]] for i in references})
    cider = CiderD([text.split() for text in own] for own in references.values())
    scores = Ranker(cider, ranker.classifier).scores(texts, np.zeros(4), "romantic", Evidence())
    np.testing.assert_allclose(scores.agreement, expected[:4], atol=1e-9)


def test_the_other_scores_favour_the_right_style_and_a_fresh_ending(ranker):
    texts = ["a dog" + ending for ending in (*toy.ENDINGS.values(), "", " dreaming of love")]
    scores = ranker.scores(texts, np.zeros(4), "romantic", Evidence())
    assert (scores.style > np.log(0.5)).tolist() == [True, False, False, False]
    np.testing.assert_allclose(scores.variety, -np.log([24, 24, 1, 1]))  # 24 training photos
    assert ranker.scores(
        ["a dog dreaming", "for love"], np.zeros(2), "romantic", Evidence()
    ).closure == (pytest.approx([np.log(1 / 24), 0]))


def test_a_ranker_learns_nothing_from_photos_or_held_out_text(toy_data, ranker):
    unpaired = [replace(c, image=None) for c in toy_data.captions[::-1] if c.split == "train"]
    np.testing.assert_equal(vars(Ranker.fit(unpaired, ranker.classifier).cider), vars(ranker.cider))


def test_a_ranked_caption_is_the_candidate_with_the_highest_score(ranker):
    decoder = gpt2_decoder("dreaming of sweet love to impress the aliens", 4)

    def reads_as(style, weight):
        weights = {"style": weight, "variety": 0.0, "fluency": 0.0}
        ranking = RankingSettings(samples=40, temperature=1.0, **weights)
        writer = Writer(WritingSettings(**SEARCH, ranking=ranking), ranker, True)
        texts = [c for (c,) in writer.write(lambda _: decoder, [Request("p", style)] * 4)]
        return ranker.scores(texts, np.zeros(4), style, Evidence()).style.mean()

    for style in toy.ENDINGS:
        assert reads_as(style, 100.0) > reads_as(style, 0.0)


def test_evidence_favours_what_the_factual_captions_and_the_matches_say(ranker):
    texts = ["a dog on the hill", "a boat, a boat", "a kite"]
    evidence = Evidence(["the dog is on the hill", "a dog"], {"boat": 2.0, "a": 0.25})
    scores = ranker.scores(texts, np.zeros(3), "romantic", evidence)
    assert scores.plain.argmax() == 0
    assert scores.match.tolist() == [0.25, 2.25, 0.25]


@pytest.mark.parametrize("weight", ["plain", "match"])
def test_a_writer_gathers_the_evidence_that_its_ranking_weighs(ranker, weight):
    words = "dog boat horse kite beach hill street"
    styled, plain = gpt2_decoder(words, 6), gpt2_decoder("kite", 6)
    styled.matches = torch.zeros(6, len(styled.vocabulary))
    styled.matches[:, styled.vocabulary.word_ids(["kite"])] = 3

    def kites(value):
        weights = {"style": 0.0, "variety": 0.0, "fluency": 0.0, weight: value}
        ranking = RankingSettings(samples=60, temperature=2.0, **weights)
        writer = Writer(WritingSettings(**SEARCH, ranking=ranking), ranker, True)
        written = writer.write(
            lambda some: plain if some[0].style == "factual" else styled,
            [Request("p", "romantic")] * 6,
        )
        return sum("kite" in caption for (caption,) in written)

    assert kites(0.0) < kites(100.0) == 6
