"""Ordinary files that resemble another kind, and other tools' ways of writing the same kind."""

import json

import pytest

from stylecap.data.text_files import decode_text
from stylecap.errors import InputError
from stylecap.eval.files import read_predictions
from stylecap.text.words import split_words
from tests.data.folders import add_photos, read, triples, write
from tests.data.test_tables import as_csv
from tests.data.test_voices import LISTS

pytestmark = pytest.mark.usefixtures("cache")

DOG, WET = "A dog runs in the rain.", "A wet dog is outside."
PLAIN_ROWS = "image,caption\r\n" + "a.jpg,A dog runs on the grass.\r\n" * 200


@pytest.fixture
def root(tmp_path):
    add_photos(tmp_path / "data", "dog.png")
    return tmp_path / "data"


@pytest.mark.parametrize("head", ["", "image,caption\r\n", PLAIN_ROWS])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café", "cp1252"),
        ("A café in Paris.", "cp1252"),
        ("Två barn på ön.", "cp1252"),
        ("两个孩子在海边玩耍。", "gbk"),
    ],
)
def test_one_row_is_enough_for_a_promised_encoding(head, text, encoding):
    whole = f"{head}a.jpg,{text}\r\n"
    assert decode_text(whole.encode(encoding), "t") == whole


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Собака бежит", "cp1251"), ("兩個孩子在海邊玩耍", "big5"), ("สุนัขวิ่งในสวน", "cp874")],
)
def test_one_row_in_another_encoding_is_refused_among_plain_ones(text, encoding):
    with pytest.raises(InputError, match=r"line 202: .*save it as UTF-8"):
        decode_text(f"{PLAIN_ROWS}a.jpg,{text}".encode(encoding), "t")


def test_a_row_from_windows_costs_the_rows_in_utf8_nothing():
    data = "a café\n一只狗\n".encode("utf-8-sig") + "a naïve dog\n".encode("cp1252")
    assert decode_text(data, "t") == "a café\n一只狗\na naïve dog\n"


@pytest.mark.parametrize("lines", LISTS)
def test_a_photos_captions_are_not_glued_for_lack_of_a_full_stop(root, lines):
    write(root / "dog.txt", "\n".join(lines))
    assert sorted(text for *_, text in triples(read(root))) == sorted(lines)


@pytest.mark.parametrize(
    ("photo", "cell", "texts"),
    [
        ("dog.png", f"{DOG} | {WET}", [DOG, WET]),
        ("dog.png", "A dog in the rain | Shot on film", ["A dog in the rain | Shot on film"]),
        ("dog.png", str([DOG, "Bliss!", "Rain."]), [DOG, "Bliss!", "Rain."]),
        ("dog.png", "A dog in\n1999, in the rain", ["A dog in 1999, in the rain"]),
        ("dog.png?w=640", DOG, [DOG]),
    ],
)
def test_a_cell_gives_its_captions(root, photo, cell, texts):
    write(root / "t.csv", as_csv([["image", "caption"], [photo, cell]]))
    assert triples(read(root)) == [("dog.png", "factual", text) for text in texts]


def test_short_sentences_are_a_style_and_tags_and_lemmas_are_not(root):
    header = ["image", "factual", "cheeky", "objects", "caption_lemmas"]
    write(root / "t.csv", as_csv([header, ["dog.png", DOG, "Nice one!", "a, b, c", "a dog run"]]))
    assert set(read(root).stated) == {"factual", "cheeky"}


def test_a_hebrew_word_keeps_its_geresh():
    giraffe = "\u05d2\u05f3\u05d9\u05e8\u05e4\u05d4"
    assert split_words(f"{giraffe}.") == [giraffe]


@pytest.mark.parametrize("caption", ["sos a dog eos", "<start_of_text> a dog <end_of_text>"])
def test_results_name_karpathys_photos_by_stem_and_hold_other_tokens(tmp_path, caplog, caption):
    images = [{"filename": "1000.jpg", "imgid": 0, "sentences": [{"raw": DOG}]}]
    (tmp_path / "a.json").write_text(json.dumps([{"image_id": 1000, "caption": caption}]))
    (tmp_path / "b.json").write_text(json.dumps({"images": images}))
    (item,) = read_predictions(tmp_path / "a.json", tmp_path / "b.json")
    assert item.references == (DOG,)
    assert "start or end tokens" in caplog.text
