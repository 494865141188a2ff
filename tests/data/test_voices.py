import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylecap.data.voices import examples_of
from stylecap.errors import InputError
from stylecap.memcap.voice.pairs import bundled_names, bundled_pairs
from tests.data.folders import read, write

STORY = [
    "Mr. Hale crossed the yard before the bell had rung, and the geese scattered in front of him.",
    "Nobody had told the miller that the river was over the lower field again.",
    "By noon the water stood at the third step of the chapel, brown and perfectly still.",
    "Was there ever such a spring for the people who lived along the bank?",
]
SAID = ["The rain never stops in this town.", "She came in at nine, and she was trouble."]
LISTS = [
    ["A dog runs on the grass", "a brown dog is running", "The dog is outside."],
    ["一只狗在草地上跑", "两个孩子在海边玩", "一只猫在睡觉。"],
]


def found(text):
    return examples_of(text, Path("mine.txt"))


def kept(text):
    return [line for _, line in found(text).kept]


@given(
    st.lists(st.permutations(STORY), min_size=1, max_size=3), st.integers(30, 120) | st.just(999)
)
def test_prose_at_any_width_gives_its_sentences(paragraphs, width):
    text = "\n\n".join(textwrap.fill(" ".join(each), width) for each in paragraphs)
    assert kept(text) == [sentence for each in paragraphs for sentence in each]


@given(
    st.lists(st.sampled_from([*STORY, *SAID, "Wow. Just wow! 😍 #blessed"]), min_size=1),
    st.sampled_from([str, str.lower, lambda line: line.lower().rstrip(".?")]),
    st.sampled_from(["\n", "\n\n"]),
)
def test_one_example_a_line_stays_as_it_is(lines, form, gap):
    lines = [*map(form, lines)]
    assert kept(gap.join(lines)) == lines


@pytest.mark.parametrize("name", bundled_names())
def test_a_bundled_voices_lines_stay_as_they_are(name):
    lines = [pair.line for pair in bundled_pairs(name)]
    assert kept("\n".join(lines)) == lines


def test_a_book_loses_its_licence_headings_and_italics():
    body = textwrap.fill(" ".join(STORY).replace("chapel", "_chapel_"), 70)
    marks = [f"*** {mark} OF THIS PROJECT GUTENBERG EBOOK X ***" for mark in ("START", "END")]
    parts = [
        "This book is free.",
        marks[0],
        "Chapter 2. The Flood",
        body,
        "* * *",
        marks[1],
        "Bye.",
    ]
    book = found("\n\n".join(parts))
    assert [line for _, line in book.kept] == STORY
    assert [why for _, why in book.dropped] == ["it is outside the book"] * 2 + [
        "it is a heading"
    ] * 2


WRAPPINGS = {
    "srt": "1\n00:00:01,000 --> 00:00:02,000\n[thunder]\n"
    "- <i>The rain never\nstops in this town.</i>\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\nSAM: She came in at nine,\n\n"
    "3\n00:00:05,000 --> 00:00:06,000\n{{\\an8}}and she was trouble.\n",
    "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000 align:start\n<v Sam>{0}\n\n"
    "00:03.000 --> 00:04.000\n{0}\n{1}\n",
    "android": "1/2/24, 6:00 PM - A added B\n1/2/24, 6:01 PM - A: {0}\n{1}\n"
    "1/2/24, 6:02 PM - B: <Media omitted>",
    "iphone": "[01.02.24, 18:00:05] A B: {0}\n\u200e[01.02.24, 18:00:09] A B: \u200eimage omitted\n"
    "[01.02.24, 18:01:00] A B: {1}",
    "discord": "user_a \u2014 Today at 6:00 PM\n{0}\nuser_b \u2014 01/02/2024 18:01\n{1}",
    "irc": "[18:00] <a> {0}\n[18:01] <b> {1}",
    "posts": "RT @a: {0} https://example.org/x?y=1\n@b @c {1}\nwww.example.org",
    "bullets": "# My voice\n- {0}\n- {1}",
    "vtt with notes": "WEBVTT\n\none\n00:01.000 --> 00:02.000\n{0}\n\nNOTE loud\n\n"
    "two\n00:03.000 --> 00:04.000\n{1}\n",
    "sbv": "0:00:01.000,0:00:03.000\n{0}\n\n0:00:03.000,0:00:05.000\n{1}\n",
    "microdvd": "{{10}}{{50}}{0}\n{{60}}{{90}}{1}\n",
    "chinese clock": "2024/1/2 上午10:01 - A: {0}\n2024/1/2 下午1:02 - B: {1}",
    "iso": "2024-01-02T10:01:02Z A: {0}\n2024-01-02T10:02:02.123+01:00 B: {1}",
    "months": "Jan 2, 2024 10:01 AM - A: {0}\n2 January 2024, 10:02 - B: {1}",
    "line": "[LINE] Chat history with B\n\n2024/01/02(Tue)\n10:01\tA\t{0}\n10:02\tB\t{1}",
    "name above": "[1/2/2024 10:01 AM] a\n{0}\n\n[1/2/2024 10:02 AM] b\n{1} <:wave:12> <@34>",
    "slack": "User A 10:01 AM\n{0}\nuser_b 10:02 AM\n{1}",
    "markup": '<p><a href="https://example.org/a">{0}</a></p>\n> [{1}](https://example.org)',
}


@pytest.mark.parametrize("kind", WRAPPINGS)
def test_wrapping_goes_and_is_remarked_on(kind):
    text = WRAPPINGS[kind].format(*SAID)
    assert kept(text) == SAID
    assert found(text).remark


@pytest.mark.parametrize(
    "lines",
    [
        *LISTS,
        ["Monday vibes. coffee first", "living my best life. always", "beach days are the best"],
        ["Coffee at 7:30 am", "Still in bed at 11:00 am", "A dog runs in the rain."],
        ["POV: you are a dog.", "POV: you are late.", "Mood: sleepy.", "I <3 dogs > cats"],
    ],
)
def test_a_list_is_neither_prose_nor_a_chat(lines):
    assert kept("\n".join(lines)) == lines


def test_wrapped_prose_needs_no_line_in_lower_case():
    text = (
        "Es war spät, als Anna nach Hause kam, und alle Lampen in der\n"
        "Straße waren aus. Sie hängte den Mantel an die Tür, wo der\n"
        "Hund schlief. Niemand hatte auf sie gewartet, nicht mal die\nKatze."
    )
    assert [line.split()[-1] for line in kept(text)] == ["aus.", "schlief.", "Katze."]


def test_speakers_names_go_without_time_stamps_too():
    assert kept("A: {0}\nB: {1}\nA: {1}\nB: {0}".format(*SAID)) == SAID + SAID[::-1]


def test_a_post_keeps_its_emoji_hashtags_and_times():
    text = "Tea &amp;amp; cake w/ @a_b! 😍 #Yum\nAt 10:30 we left for R&D\n6:00 is too early"
    assert kept(text) == ["Tea & cake w/! 😍 #Yum", "At 10:30 we left for R&D", "6:00 is too early"]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ('window.YTD.tweets.part0 = [\n{"tweet": {}}]', "JSON"),
        ("<!DOCTYPE html><p>Hello there.</p>", "a web page"),
        ("id,created_at,text\n1,May,Hello there.", "a table"),
    ],
)
def test_what_is_no_text_is_named(text, kind):
    with pytest.raises(InputError, match=rf"mine\.txt: this looks like {kind}"):
        found(text)


def test_a_styles_file_is_read_so_too(tmp_path):
    write(tmp_path / "styles/noir.srt", WRAPPINGS["srt"].format(), "utf-16")
    write(tmp_path / "styles/me.txt", WRAPPINGS["android"].format(*SAID))
    data = read(tmp_path)
    assert sorted((c.style, c.text) for c in data.captions) == sorted(
        (style, line) for style in ("me", "noir") for line in SAID
    )
    assert [(item.file, item.place) for item in data.skipped] == [
        ("styles/me.txt", "line 1"),
        ("styles/me.txt", "line 4"),
    ]
