from collections import Counter
from itertools import groupby

import pytest
from scipy.stats import binomtest
from typer.testing import CliRunner

from stylecap.ui.cli.main import app
from stylecap.ui.inspection.votes import (
    CRITERIA,
    QUESTIONS,
    Ballot,
    Rating,
    RatingItem,
    Vote,
    ballots,
    cast,
    rating_items,
    read_votes,
    summed,
)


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


def test_a_name_is_one_rater_however_it_is_written_and_whichever_side_was_shown(tmp_path):
    models = {m: written(m) for m in "ab"}
    assert ballots(models, "Ann Lee") == ballots(models, " ann  LEE") != ballots(models, "Anna")
    path, turned = tmp_path / "votes.jsonl", Ballot("2.jpg", "sad", ("b", "a"), ("y", "x"))
    cast(path, vote(2, "a", "Ann"))
    cast(path, Vote("ann", turned, dict.fromkeys(QUESTIONS, "b")))
    cast(path, vote(4, "b", "ANN"))
    row, *_ = summed(read_votes(path))
    assert (row["raters"], row["votes"], row["wins"]) == (1, 2, 0)


def test_rating_mixes_the_references_in_photo_by_photo_in_each_raters_own_order():
    models, human = {m: written(m) for m in "ab"}, written("human")
    one, other = (rating_items(models, human, rater) for rater in ("first", "second"))
    assert one != other
    assert set(one) == set(other) >= set(rating_items({"a": models["a"]}, human, "third"))
    by_photo = [list(own) for _, own in groupby(one, lambda item: item.photo)]
    assert len(by_photo) == 50
    assert all(sorted(r.model for r in own) == ["a", "b", "references"] for own in by_photo)
    assert Counter(item.style for item in one) == {"sad": 75, "wry": 75}
    assert min(Counter(own[0].model for own in by_photo).values()) >= 8
    assert len({own[0].model for own in by_photo}) == 3
    everyone = models | {"references": human}
    assert all(r.caption == everyone[r.model][r.photo][r.style] for r in one)


def test_a_good_caption_needs_all_three_answers_and_the_command_sums_both_kinds(tmp_path):
    path = tmp_path / "votes.jsonl"
    for n in range(8):  # every combination of answers, once
        answers = {name: bool(n >> bit & 1) for bit, name in enumerate(CRITERIA)}
        cast(path, Rating("first", RatingItem(f"{n}.jpg", "sad", "a", "x"), answers))
    cast(path, vote(1, "a"))
    rows = {row["question"]: row for row in summed(read_votes(path))}
    assert [rows[name]["wins"] for name in (*CRITERIA, "good")] == [50, 50, 50, 12.5]
    expected = binomtest(1, 8).proportion_ci(method="wilson")
    assert rows["good"]["high"] == pytest.approx(100 * expected.high, abs=0.06)
    lines = CliRunner().invoke(app, ["inspect", "votes", str(path)]).stdout.splitlines()
    assert lines[1].split()[:4] == ["a", "b", "engagingness", "100.0%"]
    assert lines[-1].split()[:3] == ["a", "good", "12.5%"]


def test_an_answer_that_is_neither_yes_nor_no_is_not_counted(tmp_path, caplog):
    path = tmp_path / "votes.jsonl"
    cast(path, Rating("first", RatingItem("1.jpg", "sad", "a", "x"), dict.fromkeys(CRITERIA, "no")))
    assert read_votes(path) == []
    assert "line 1: not a vote" in caplog.text
