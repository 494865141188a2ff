import numpy as np
import pytest
from pycocoevalcap.bleu.bleu import Bleu
from scipy import stats

from stylecap.eval import content, statistics
from stylecap.eval.statistics import CaptionStatistics, averaged, intervals, paired
from tests.eval.test_content import drawn_pairs


def measured(scores, photos=None):
    photos = photos or [f"{n:03}" for n in range(len(scores))]
    return CaptionStatistics(photos, {"rouge_l": averaged(np.array(scores))})


def test_the_interval_of_a_mean_is_scipys():
    scores = np.random.default_rng(1).exponential(0.2, size=100)
    expected = stats.bootstrap([100 * scores], np.mean, method="percentile", rng=2)
    assert intervals(measured(scores))["rouge_l"] == pytest.approx(
        expected.confidence_interval, abs=0.25
    )


def test_bleu_is_that_of_each_resampled_corpus(monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 40)
    monkeypatch.setattr(statistics, "AT_ONCE", 40)
    pairs, drawn = drawn_pairs(30, 9), []
    for rows in np.random.default_rng(statistics.SEED).integers(30, size=(40, 30)):
        references = dict(enumerate(pairs[row][1] for row in rows))
        captions = dict(enumerate([pairs[row][0]] for row in rows))
        drawn.append(100 * Bleu(2).compute_score(references, captions, verbose=0)[0][1])
    found = intervals(
        CaptionStatistics([f"{n:02}" for n in range(30)], {"bleu": content._bleu(pairs)})
    )
    assert found["bleu2"] == pytest.approx(np.percentile(drawn, [2.5, 97.5]))


def test_a_photos_captions_are_drawn_together():
    once = measured(np.random.default_rng(1).random(50))
    twice = CaptionStatistics(
        once.photos * 2, {"rouge_l": np.vstack([once.statistics["rouge_l"]] * 2)}
    )
    assert intervals(twice)["rouge_l"] == pytest.approx(intervals(once)["rouge_l"])


@pytest.mark.parametrize("gain", [0.0, 0.03, 0.08])
def test_the_paired_test_is_the_exact_permutation_test(gain):
    rng = np.random.default_rng(3)
    first = rng.random(12)
    second = first + rng.normal(gain, 0.1, size=12)
    exact = stats.permutation_test([second - first], np.mean, permutation_type="samples")
    drawn = stats.bootstrap([100 * (second - first)], np.mean, method="percentile", rng=2)
    found = paired(measured(first), measured(second))["rouge_l"]
    assert found.p == pytest.approx(exact.pvalue, abs=0.015)
    assert found.interval == pytest.approx(drawn.confidence_interval, abs=0.3)


def test_a_run_does_not_differ_from_itself_in_another_order():
    one = measured([0.1, 0.7, 0.3], ["a", "b", "c"])
    assert paired(one, measured([0.3, 0.1, 0.7], ["c", "a", "b"])) == {"rouge_l": ((0, 0), 1)}
