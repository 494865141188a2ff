import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.cider.cider import Cider

from stylecap.metrics import cider
from stylecap.metrics.cider import CiderD

WORD = st.sampled_from("abcde")
ITEM = st.tuples(
    st.lists(WORD, max_size=12),
    st.lists(st.lists(WORD, min_size=1, max_size=12), min_size=1, max_size=3),
)


@given(st.lists(ITEM, min_size=1, max_size=6))
def test_scores_equal_pycocoevalcaps(items):
    candidates, references = zip(*items, strict=True)
    _, expected = Cider().compute_score(
        {i: [" ".join(words) for words in its] for i, its in enumerate(references)},
        {i: [" ".join(words)] for i, words in enumerate(candidates)},
    )
    scorer = CiderD(iter(references))
    np.testing.assert_allclose(scorer.scores(candidates, references), expected, atol=1e-9)
    # A smaller batch, now from the cache, keeps the document frequencies of the whole.
    assert scorer.scores(candidates[:1], references[:1]) == pytest.approx(expected[:1], abs=1e-9)


def test_a_copy_scores_ten_and_nothing_scores_zero():
    dog, cat = list("abcde"), list("vwxyz")
    scores = CiderD([[dog], [cat]]).scores([dog, [], dog], [[dog], [dog], []])
    assert scores == pytest.approx([10, 0, 0])


def test_the_cache_of_references_is_bounded(monkeypatch):
    monkeypatch.setattr(cider, "CACHED_REFERENCES", 3)
    references = [[[str(i), "b", "c", "d"]] for i in range(10)]
    scorer = CiderD(references)
    assert scorer.scores([its[0] for its in references], references) == pytest.approx([10] * 10)
    assert scorer._reference_vector.cache_info().currsize == 3
