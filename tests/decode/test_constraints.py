import pytest

from stylecap.decode import constraints
from stylecap.decode.constraints import Constraints
from stylecap.errors import StylecapError


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("A DOG runs.", "dog"),
        ("The dog\u2019s bowl", "dog"),
        ("Just add water #traildogs", "#traildog"),
        ("The TrailDog leash", "dog"),
        ("A hot-dog stand", "dog"),
        ("Ice  Cream, please", "ice  cream"),
        ("Yum #IceCream", "#icecream"),
        ("An \uff44\uff4f\uff47", "dog"),
        ("Paws 🐾!", "🐾"),
        ("一只狗在跑", "狗"),
        ("STRASSE", "strasse"),
        ("Dogs follow a dogma and nice cream", None),
    ],
)
def test_a_listed_word_is_found_in_any_case_and_only_as_a_word(text, found):
    blocked = ["Dog", "ice cream", "🐾", "狗", "Straße", " "]
    assert Constraints(blocked=blocked).blocked_in(text) == found


def test_offensive_words_are_blocked_unless_allowed():
    rude = [
        "a genocide past a crowd",
        'A sign that says "FUCK OFF".',
        "Get fucked",
        "#fuckoff",
        "Nazis",
    ]
    assert not any(map(Constraints(allow_offensive=False).allows, rude))
    assert all(map(Constraints().allows, rude))
    assert Constraints(allow_offensive=False).allows("A girl on a big black horse in Essex.")


def test_hashtags_and_emoji_count_as_words():
    assert Constraints(4).fits("Good dog 🐾 #TrailDog")
    assert not Constraints(3).fits("Good dog 🐾 #TrailDog")
    assert not Constraints(2).fits("一只狗在草地上跑")
    with pytest.raises(StylecapError, match="1 or more"):
        Constraints(0)


def test_only_tokens_that_spell_a_blocked_word_are_banned():
    assert Constraints(blocked=["dog"]).banned([" dog", " Dog", " dogma", "", " a"]) == [0, 1]


def test_a_vocabulary_is_scanned_once_for_the_same_blocked_words(monkeypatch):
    first, again, other = (Constraints(blocked=[word]) for word in ("owl", "owl", "fox"))
    assert first.banned([" fox", " owl"]) == [1]
    assert first.banned([" owl", " fox"]) == other.banned([" fox", " owl"]) == [0]
    monkeypatch.setattr(constraints, "_folded", None)
    assert again.banned([" fox", " owl"]) == [1]
