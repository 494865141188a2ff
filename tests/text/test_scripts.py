import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylecap.text.language import language_of, other_language, script_of
from stylecap.text.vocabulary import Vocabulary
from stylecap.text.words import split_words

SENTENCES = {
    "Devanagari": "बिल्ली पेड़ पर बैठी है",
    "Bengali": "ছোট্ট মেয়েটি বৃষ্টিতে নাচছে",
    "Tamil": "பூனை தூங்குகிறது",
    "Thai": "แมวดำ ว่ายน้ำ",
    "Arabic": "قِطَّةٌ می\u200cخوابد",  # noqa: RUF001
    "Hebrew": "כֶּלֶב רָץ",
    "Hangul": "개가 달린다",
    "Latin": "ọ̀rẹ́ mi ń sáré",
    "Japanese": "女性が赤い自転車に乗っている",
}


@pytest.mark.parametrize(("script", "text"), SENTENCES.items())
def test_a_sentence_comes_back_whole_from_a_vocabulary(script, text):
    vocabulary = Vocabulary.of_corpus([text], 1)
    assert vocabulary.decode(vocabulary.encode(f"{text}.")) == unicodedata.normalize("NFC", text)
    assert (script_of(text), language_of([text])) == (script, "en")


def test_the_marks_of_an_emoji_are_no_word():
    assert split_words("love\u2764\ufe0f it \U0001f468\u200d\U0001f373 1\ufe0f\u20e3") == [
        "love",
        "it",
        "1",
    ]


def test_one_kana_does_not_make_chinese_japanese():
    assert language_of(["桌上放着一杯奈雪の茶"]) == "zh"


@given(st.text("antsé'-_,.:1 ", max_size=30))
def test_text_without_marks_is_split_as_released_models_had_it(text):
    released = r"n't\b|'(?:s|re|ve|ll|d|m)\b|\w+?(?=n't\b)|\w+(?:-\w+|(?<=\d)[.,:]\d+)*|,"
    assert split_words(f"a {text} a") == re.findall(released, f"a {text} a")


def test_repetitive_english_is_not_taken_for_another_language(monkeypatch):
    monkeypatch.setattr("chardet.detect", lambda _: {"language": "es"})
    things = [f"{colour}{n} square" for colour in ("yellow", "red") for n in range(10)]
    assert other_language([f"There is a {thing}." for thing in things]) is None
    assert "`es`" in other_language([f"Hay un {thing} a la derecha." for thing in things])
