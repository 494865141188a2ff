import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.cider.cider import Cider

from stylecap.eval import cider
from stylecap.eval.cider import CiderD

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
    # A smaller batch keeps the document frequencies of the whole.
    assert scorer.scores(candidates[:1], references[:1]) == pytest.approx(expected[:1], abs=1e-9)


def test_a_copy_scores_ten_and_nothing_scores_zero():
    dog, cat = list("abcde"), list("vwxyz")
    scores = CiderD([[dog], [cat]]).scores([dog, [], dog], [[dog], [dog], []])
    assert scores == pytest.approx([10, 0, 0])


@given(st.lists(ITEM, min_size=1, max_size=6))
def test_chunks_and_shared_references_change_no_score(items):
    candidates, references = zip(*items, strict=True)
    whole = CiderD(references).scores(candidates * 2, [[*own] for own in references * 2])
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(cider, "AT_ONCE", 4)
        np.testing.assert_allclose(CiderD(references).scores(candidates * 2, references * 2), whole)


def test_a_phrases_frequency_is_the_count_of_documents_with_its_last_four_words():
    documents = [[list("xabcd"), list("abcd")], [list("abcdy")], [list("zbcd")], [list("abcd")]]
    phrases = [list("qqabcd"), list("bcd"), list("zbcd"), list("never"), []]
    assert CiderD(documents).frequency(phrases).tolist() == [3, 4, 1, 1, 1]
