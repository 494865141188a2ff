from collections import Counter

import pytest
from scipy.stats import binomtest

from stylecap.inspection.votes import QUESTIONS, Ballot, Vote, ballots, cast, read_votes, summed


def written(model):
    styles = ("factual", "sad", "wry")
    return {
        f"{n}.jpg": {s: f"{model if n % 10 else 'same'} {s}" for s in styles} for n in range(80)
    }


def vote(photo, winner, rater="first"):
    ballot = Ballot(f"{photo}.jpg", "sad", ("b", "a") if photo % 2 else ("a", "b"), ("x", "y"))
    return Vote(rater, ballot, dict.fromkeys(QUESTIONS, winner))


def test_raters_get_the_same_fifty_pairs_in_their_own_order_and_on_balanced_sides():
    one, other = (ballots({m: written(m) for m in "ab"}, rater) for rater in ("first", "second"))
    pairs = [[(ballot.photo, ballot.style) for ballot in own] for own in (one, other)]
    assert pairs[0] != pairs[1]
    assert set(pairs[0]) == set(pairs[1])
    assert len({ballot.photo for ballot in one}) == 50
    assert Counter(ballot.models[0] for ballot in one) == {"a": 25, "b": 25}
    assert set(one) != set(other)
    for ballot in one:
        assert ballot.style != "factual"
        assert ballot.captions == tuple(f"{model} {ballot.style}" for model in ballot.models)


def test_a_line_that_a_crash_cut_short_costs_no_other_vote(tmp_path, caplog):
    path = tmp_path / "votes.jsonl"
    cast(path, vote(1, "a"))
    path.write_bytes(path.read_bytes() + b'{"rater": "fir')
    for later in (vote(2, "a"), vote(2, None)):
        cast(path, later)
    assert read_votes(path) == [vote(1, "a"), vote(2, None)]
    assert "line 2: not a vote" in caplog.text


@pytest.mark.parametrize("wins", [0, 13, 40])
@pytest.mark.parametrize("raters", [1, 7])
def test_the_interval_is_wilsons_and_raters_who_always_agree_count_as_one(wins, raters):
    votes = [vote(n, "a" if n < wins else "b", str(r)) for n in range(40) for r in range(raters)]
    row, *_ = summed([*votes, vote(99, None, "0")])
    expected = binomtest(wins, 40).proportion_ci(method="wilson")
    assert (row["model"], row["votes"], row["undecided"], row["raters"]) == (
        "a",
        40 * raters,
        1,
        raters,
    )
    assert (row["wins"], row["low"], row["high"]) == pytest.approx(
        (2.5 * wins, 100 * expected.low, 100 * expected.high), abs=0.06
    )
