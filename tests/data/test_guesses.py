"""What a reader guesses of a table or a folder is checked, and what it leaves out is listed."""

import json

import numpy as np
import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from stylecap.data.own.cells import texts_in
from stylecap.data.own.table import open_table
from stylecap.data.text_files import decode_text
from stylecap.errors import InputError
from tests.data.folders import add_photos, read, triples, write
from tests.data.test_tables import as_csv

pytestmark = pytest.mark.usefixtures("cache")

DOG, CAT = "A dog runs in the rain.", "A cat naps on a chair."
PLAIN = [("cat.png", "factual", CAT), ("dog.png", "factual", DOG)]
PAIRS = [("dog", DOG), ("cat", CAT)]


@pytest.fixture
def root(tmp_path):
    add_photos(tmp_path / "data", "dog.png", "cat.png")
    return tmp_path / "data"


def skips(data):
    return [(item.place, item.reason) for item in data.skipped]


sentences = st.lists(st.text("ab é,'\"\\[]\n", max_size=12).map("a b{}.".format), min_size=1)


@given(sentences, st.sampled_from([json.dumps, str, tuple, np.array, lambda t: repr(np.array(t))]))
def test_a_list_reads_back_whoever_wrote_it(texts, writer):
    assert texts_in(str(writer(texts))) == texts


@pytest.mark.parametrize(
    "cell", ['"Run", she said', "(A dog) runs", "('Tis a dog) he said", "[a] b"]
)
def test_a_sentence_with_quotes_or_brackets_is_no_list(cell):
    assert texts_in(cell) == [cell]


@pytest.mark.parametrize("cell", [str(DOG.split()), "['A dog runs.', 'A do", str([{"en": DOG}])])
def test_a_list_of_words_or_a_broken_one_is_listed(root, cell):
    write(root / "t.csv", as_csv([["image", "caption"], ["dog.png", cell], ["cat.png", CAT]]))
    data = read(root)
    assert triples(data) == PLAIN[:1]
    assert [(place, "list" in reason) for place, reason in skips(data)] == [("line 2", True)]


@pytest.mark.parametrize(
    ("name", "derive"),
    [
        ("caption_words", str.split),
        ("lower_caption", lambda text: text.lower().replace(".", " .")),
        ("tokenized_caption", lambda text: text.replace(".", " .")),
        ("objects_text", lambda text: ["Land vehicle", "Tree", "Sky"]),
    ],
)
def test_a_column_of_tokens_or_labels_is_no_style(root, name, derive):
    write(root / "t.json", [{"image": n, "caption_str": t, name: derive(t)} for n, t in PAIRS])
    data = read(root)
    assert triples(data) == PLAIN
    assert f"not read: `{name}`" in data.notes[0]


@pytest.mark.parametrize("name", ["{}.jpg", "{}", "photo{}"])
@given(texts=st.lists(st.sampled_from(['"A dog runs', 'A screen of 24"', "A cat"]), min_size=1))
def test_stray_quotes_never_swallow_a_row(tmp_path_factory, name, texts):
    path = tmp_path_factory.getbasetemp() / "t.csv"
    names = [name.format(number) for number in range(len(texts))]
    for delimiter in "\t,":
        rows = [("image", "caption"), *zip(names, texts, strict=True)]
        try:
            found = list(
                open_table(write(path, "\n".join(map(delimiter.join, rows)))).written_photos()
            )
        except InputError as refusal:
            found = delimiter, refusal.place
        opened = [number for number, text in enumerate(texts, start=2) if text[0] == '"']
        assert found in (names, (",", f"line {min(opened, default=0)}"))


@pytest.mark.parametrize(
    ("name", "no", "yes"),
    [
        ("is_rejected", False, True),
        ("isPrecanned", 0, 1),
        ("caption_rejected", False, True),
        ("is_canned_response", False, True),
        ("approved", "yes", "no"),
        ("AssignmentStatus", "Approved", "Rejected"),
    ],
)
def test_flagged_rows_and_placeholders_are_listed(root, name, no, yes):
    rows = [(DOG, no), ("A spammer was here.", yes), ("[DISCONNECT]", no)]
    write(root / "t.json", [{"image": "dog.png", "caption": t, name: flag} for t, flag in rows])
    data = read(root)
    assert triples(data) == PLAIN[1:]
    assert skips(data) == [
        ("record 2", f"the data set flags the row (`{name}` is {str(yes).lower()})"),
        ("record 3", "the caption is a placeholder ([DISCONNECT])"),
    ]


def turns(text):
    return [
        {"role": "user", "content": "What is in this photo?"},
        {"role": "assistant", "content": [{"type": "text", "text": text}]},
    ]


@pytest.mark.parametrize(
    "content",
    [
        as_csv([["artwork", "votes", "utterance"], *([n, 3, t] for n, t in PAIRS)]),
        dict(PAIRS),
        {f"/home/me/{n}": {"caption": t, "tags": "pet, cute"} for n, t in PAIRS},
        [{"images": [f"{n}.png"], "messages": turns(t)} for n, t in PAIRS],
        [
            {"data": {"image": f"{n}.png"}, "annotations": [{"result": [{"value": {"text": [t]}}]}]}
            for n, t in PAIRS
        ],
    ],
)
def test_stems_conversations_and_annotation_tools(root, content):
    add_photos(root, "3.png")
    write(root / ("t.csv" if isinstance(content, str) else "t.json"), content)
    assert triples(read(root)) == PLAIN


def test_a_first_row_of_stems_is_not_taken_for_the_header(root):
    write(root / "t.csv", as_csv(PAIRS))
    with pytest.raises(InputError, match="names photos"):
        read(root)


def test_a_style_of_dots_is_not_factual(root):
    write(root / "t.csv", f"image,caption,style\ndog.png,{DOG},...\n")
    assert triples(read(root)) == [("dog.png", "...", DOG)]


def test_text_beside_photos_with_tags_wrapping_and_headings(root):
    write(root / "dog.caption", DOG.replace("in ", "in\n"))
    write(root / "dog.txt", "dog, rain, outdoors")
    write(root / "cat.txt", f"## Summary\n{CAT.replace('cat', '**cat**')}\n\nColours:\n- grey\n")
    data = read(root)
    assert (triples(data), data.passed_over) == (PLAIN, ["dog.txt"])
    assert [item.place for item in data.skipped] == ["after line 2"]


def test_an_archive_is_blamed_before_the_table_beside_it(tmp_path):
    for name in ("0.parquet", "0.tar"):
        write(tmp_path / "data" / name, "x")
    with pytest.raises(InputError, match=r"0\.tar: this is an archive: unpack it"):
        read(tmp_path / "data")


def test_a_workbooks_other_sheets_are_named(root):
    book = openpyxl.Workbook()
    for row in [("image", "caption"), *PAIRS]:
        book.active.append(row)
    book.create_sheet("More").append(["bird", "A bird sings.", "sad"])
    book.create_sheet("Old").sheet_state = "hidden"
    book.save(root / "t.xlsx")
    assert read(root).notes[-1].endswith("`More`, `Old`")


@example("\x1b$B a +AGE- \x00", "utf-8")
@example('<meta charset="gbk"> é', "utf-8")
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\x00\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_unicode_is_never_guessed_wrong(text, encoding):
    assert decode_text(text.encode(encoding), "t") == text
