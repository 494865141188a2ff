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
}


@pytest.mark.parametrize("kind", WRAPPINGS)
def test_wrapping_goes_and_is_remarked_on(kind):
    text = WRAPPINGS[kind].format(*SAID)
    assert kept(text) == SAID
    assert found(text).remark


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
