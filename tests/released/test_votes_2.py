"""A file of votes that holds both kinds of ballot, and the first release's, which holds one."""

from stylecap.inspection.votes import read_votes, summed
from tests.released.opening import HERE


def wins(name):
    rows = summed(read_votes(HERE / name / "votes.jsonl"))
    return {(row["model"], row["against"], row["question"]): row["wins"] for row in rows}


def test_pairs_and_readings_sum_as_they_did():
    assert wins("votes-2") == {
        ("memcap", "saco", "engagingness"): 0,
        ("memcap", "saco", "visual_relevance"): None,
        ("memcap", "saco", "style_relevance"): 100,
        **{("references", None, name): 100 for name in ("sense", "true", "style", "good")},
        **{("saco", None, name): 100 for name in ("sense", "style")},
        **{("saco", None, name): 0 for name in ("true", "good")},
    }


def test_the_first_releases_votes_still_sum():
    assert list(wins("1").values()) == [0, None, None]
