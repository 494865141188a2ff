import csv
import io
import json
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylecap.data.own import workbook
from stylecap.data.own.table import open_table
from stylecap.errors import InputError
from stylecap.store.files import MAX_TEXT_BYTES
from tests.data.folders import add_photos, read, splits, triples, write

pytestmark = pytest.mark.usefixtures("cache")

A, B = "a.jpg", "café 2.jpg"
DOG, LOVE = "A dog runs, then sits", "The café\u2019s dog is in love"
CAT, SIGH = 'A "shy" cat; it naps', "A cat sighs for you"
EXPECTED = [(A, "factual", DOG), (A, "romantic", LOVE), (B, "factual", CAT), (B, "romantic", SIGH)]
HEADER = ["image", "caption", "style"]
ROWS = [[name, text, style] for name, style, text in EXPECTED]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


@pytest.fixture
def root(tmp_path):
    add_photos(tmp_path / "data", f"images/{A}", f"images/{B}")
    return tmp_path / "data"


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


CLEAN = as_csv([HEADER, *ROWS])
SAVED = {
    "clean": CLEAN,
    "semicolons": as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs": as_csv([HEADER, *ROWS], delimiter="\t"),
    "bars": as_csv([HEADER, *ROWS], delimiter="|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "title": "Our captions, May\nsource,phone\n\n" + CLEAN,
    "sep line": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "other names": as_csv([["File Name ", "Description", "TONE"], *ROWS]),
    "photo column known by its cells": as_csv([["Bild", "text", "style"], *ROWS]),
    "more columns": as_csv([["", "id", *HEADER, "notes"], *([7, 8, *r, "to do"] for r in ROWS)]),
    "line break": CLEAN.replace("runs, then", "runs,\r\n then"),
    "style spelling": CLEAN.replace("romantic", "Romantic ", 1),
    "no style is factual": CLEAN.replace("factual", "", 1).replace("factual", "N/A"),
    "backslashes": CLEAN.replace(A, f"images\\{A}"),
    "another machine": CLEAN.replace(A, f"C:\\Users\\me\\Pictures\\{A}"),
    "address": CLEAN.replace(B, "https://example.org/caf%C3%A9%202.jpg"),
    "address with a query": CLEAN.replace(A, f"https://example.org/{A}?w=640&as=b.png"),
    "renamed on upload": CLEAN.replace(A, f"/data/upload/3/0a1b2c3d-{A}"),
    "upper-case suffix": CLEAN.replace(".jpg", ".JPG"),
    "no suffix": CLEAN.replace(".jpg", ""),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "joined files": as_csv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "backslashed quotes": CLEAN.replace('""', '\\"'),
    "fence": f"```csv\n{CLEAN}```\n",
    "wide": as_csv([["photo", "factual", "romantic"], [A, DOG, LOVE], [B, CAT, SIGH]]),
    "wide beside caption": as_csv(
        [["photo", "caption", "Romantic"], [A, DOG, LOVE], [B, CAT, SIGH]]
    ),
    "wide with marks": as_csv(
        [["img", "text", "caption_romantic"], [A, DOG, LOVE], [B, CAT, SIGH]]
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_like_the_clean_one(root, form):
    write(root / "captions.csv", SAVED[form])
    data = read(root)
    assert (triples(data), data.skipped) == (EXPECTED, [])


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("name", ["captions.csv", "captions.json"])
def test_encodings(root, name, encoding):
    text = CLEAN if name.endswith("csv") else json.dumps(RECORDS, ensure_ascii=False)
    write(root / name, text, encoding)
    assert triples(read(root)) == EXPECTED


@pytest.mark.parametrize(
    "row",
    [
        "a café door".encode("mac_roman"),
        "żółty pies biegnie".encode("cp1250"),
    ],
)
def test_a_row_in_another_encoding_than_windows_is_listed_and_never_learnt(root, row):
    head = f"image,caption\n{A},The café is in the old town\n{A},".encode("cp1252")
    (root / "captions.csv").write_bytes(head + row)
    data = read(root)
    assert triples(data) == [(A, "factual", "The café is in the old town")]
    assert [(item.place, "wrong encoding" in item.reason) for item in data.skipped] == [
        ("line 3", True)
    ]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("собака бежит", "cp1251"),
        ("개가 풀밭에서 달리고 있다", "euc_kr"),
        ("犬が草の上を走っている", "shift_jis"),
        ("犬が草の上を走っている", "euc_jp"),
        ("一隻狗在草地上奔跑", "big5"),
    ],
)
def test_another_old_encoding_is_refused_rather_than_garbled(root, text, encoding):
    write(root / "captions.csv", f"image,caption\n{A},{text}\n", encoding)
    with pytest.raises(InputError, match=r"line 2: .*save it as UTF-8"):
        read(root)


@pytest.mark.parametrize(
    ("text", "encoding"), [("一只狗在草地上跑。", "gbk"), ("𠮷祥的小狗在跑🐶", "gb18030")]
)
def test_chinese_tables_are_read_in_their_encodings_and_column_names(root, text, encoding):
    write(root / "captions.csv", f"图片,描述,风格,划分\n{A},{text},浪漫,测试集\n", encoding)
    data = read(root)
    assert [(c.style, c.text, c.split) for c in data.captions] == [("浪漫", text, "test")]
    assert data.language == "zh"


def test_a_broken_character_in_a_chinese_file_is_placed(root):
    rows = f"image,caption\n{A},一只狗在草地上跑\n{B},一个人".encode("gbk")
    (root / "captions.csv").write_bytes(rows[:-1])
    with pytest.raises(InputError, match=r"line 3: .*cut short"):
        read(root)


BY_STYLE = {A: {"factual": DOG, "romantic": LOVE}, B: {"factual": CAT, "romantic": SIGH}}
SHAPES = {
    "records": RECORDS,
    "wrapped": {"version": 1, "data": RECORDS},
    "by photo": BY_STYLE,
    "by stem": {name[:-4]: texts for name, texts in BY_STYLE.items()},
    "by id": dict(enumerate(RECORDS)),
    "columns": {key: [record[key] for record in RECORDS] for key in HEADER},
    "pandas split": {"columns": HEADER, "data": ROWS},
    "captions by style": [{"image": name, "captions": texts} for name, texts in BY_STYLE.items()],
    "nested": [
        {"image": {"path": name}, "captions": [{"text": t, "style": s} for s, t in texts.items()]}
        for name, texts in BY_STYLE.items()
    ],
    "coco": {
        "images": [{"id": 1, "file_name": A}, {"id": 2, "file_name": B}],
        "annotations": [
            {"id": 9, "image_id": 1 + (name == B), "caption": text, "style": style}
            for name, style, text in EXPECTED
        ],
    },
    "lines": "\n\n".join(map(json.dumps, RECORDS)),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_json_shapes(root, shape):
    write(root / "captions.json", SHAPES[shape])
    assert triples(read(root)) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", {A: [DOG, LOVE]}),
        ("t.jsonl", {"file_name": A, "text": [DOG, LOVE]}),
        ("t.csv", as_csv([["image", "captions"], [A, str([DOG, LOVE])]])),
        ("t.csv", as_csv([["image", "caption 1", "caption 2"], [A, DOG, LOVE]])),
        ("t.csv", f"image,caption\n{A},{DOG}\n{A},{LOVE}\n"),
        ("captions.txt", f"{A}#0\t{DOG}\n{A}#1\t{LOVE}\n"),
    ],
)
def test_several_plain_captions_of_one_photo(root, name, content):
    write(root / name, content)
    assert triples(read(root)) == [(A, "factual", DOG), (A, "factual", LOVE)]


def test_a_workbook_with_a_title_a_margin_and_another_sheet(root):
    table = [[None, "Our captions"], [], *([None, *row] for row in [HEADER, *ROWS])]
    as_xlsx(root / "t.xlsx", About=[["Made in", "May"], ["Rows", 4]], Captions=table)
    assert triples(read(root)) == EXPECTED


def test_a_name_merged_down_a_workbook_holds_for_each_row(root):
    book = as_xlsx(root / "t.xlsx", Captions=[HEADER, *ROWS])
    book["Captions"].merge_cells("A2:A3")
    book.save(root / "t.xlsx")
    assert triples(read(root)) == EXPECTED


def test_sheets_may_be_splits_and_are_otherwise_ambiguous(root):
    as_xlsx(root / "t.xlsx", Test=[HEADER, ROWS[0]], Validation=[HEADER, ROWS[2]])
    assert splits(read(root)) == {A: "test", B: "val"}
    as_xlsx(root / "t.xlsx", old=[HEADER, ROWS[0]], new=[HEADER, ROWS[2]])
    with pytest.raises(InputError, match="`old` and `new` all hold captions"):
        read(root)


def test_a_number_that_lost_its_zeros_finds_its_photo(root):
    add_photos(root, "0042.jpg")
    as_xlsx(root / "t.xlsx", Captions=[["image id", "caption"], [42, DOG]])
    assert triples(read(root)) == [("0042.jpg", "factual", DOG)]


def test_sentiment_flags_are_styles(root):
    write(root / "t.csv", f"filename,is_positive_sentiment,caption\n{A},1,{SIGH}\n{B},0,{SIGH}\n")
    assert triples(read(root)) == [(A, "positive", SIGH), (B, "negative", SIGH)]


def test_a_column_that_is_not_read_is_named(root):
    write(root / "t.csv", f"image,caption,scene\n{A},{SIGH},city street\n")
    data = read(root)
    assert triples(data) == [(A, "factual", SIGH)]
    assert "not read: `scene`" in data.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "empty"),
        ("t.csv", "image,caption\n", "header and no rows"),
        ("t.csv", f"image,width\n{A},3\n", "none of `image`, `width` holds captions"),
        ("t.csv", f"{A},a dog,romantic\n", "no header"),
        ("t.csv", f"image,text,comment\n{A},a dog,a cat\n", "`text` and `comment` could both"),
        ("t.csv", f"image,photo,caption\n{A},{B},a dog\n", "`image` and `photo` could both"),
        ("t.csv", f"image,caption,style\n{A},a dog, wet,sad\n", "line 2: the row has 4 cells"),
        ("t.csv", f"image,caption\n{A},a dog,sad\n", "line 2: the row has 3 cells"),
        ("t.csv", f'image,caption\n{A},"a dog\n{B},"a cat"\n', "line 2: a quote is opened"),
        ("t.csv", f"image,caption,split\n{A},a dog,fold1\n", "line 2: `fold1` is not a split"),
        ("t.csv", f"image,caption,style\n{A},a dog,All\n", "line 2: a style cannot be called"),
        ("t.json", '[{"image": "a.jpg"},\n]', "line 2.*remove the comma"),
        ("t.json", '{"a.jpg": "a dog", "a.jpg": "a cat"}', "`a.jpg` twice"),
        ("t.json", "[" * 100_000, "nested too deep"),
        ("t.xlsx", "image,caption", "not an .xlsx workbook"),
        ("t.xls", "x", "save it as CSV or .xlsx"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_the_cause(root, name, content, message):
    write(root / name, content)
    with pytest.raises(InputError, match=message):
        read(root)


def test_limits_on_size_are_refused_before_reading(root, monkeypatch):
    with zipfile.ZipFile(root / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2_000_000)
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        open_table(root / "t.xlsx")
    with (root / "t.csv").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="over 1,000 MB"):
        open_table(root / "t.csv")


@given(
    texts=st.lists(st.text("ab ,;|\t\"\n'é", max_size=20).map("a{}".format), min_size=1),
    delimiter=st.sampled_from(",;\t|"),
)
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, texts, delimiter):
    rows = [[f"{number}.jpg", text, "sad"] for number, text in enumerate(texts)]
    path = write(
        tmp_path_factory.getbasetemp() / "t.csv", as_csv([HEADER, *rows], delimiter=delimiter)
    )
    [(sheet, _)] = open_table(path).sheets
    assert [cells for _, cells in sheet.rows] == rows


@given(
    st.recursive(
        st.sampled_from([None, 1, "a.jpg", "a dog runs", "train"]),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(
                st.sampled_from([*HEADER, "images", "annotations", "a.jpg", "train", "id"]), inner
            )
        ),
    )
)
def test_any_json_is_a_table_or_a_plain_refusal(tmp_path_factory, value):
    path = write(tmp_path_factory.getbasetemp() / "t.json", json.dumps(value))
    try:
        outcome = open_table(path).path
    except InputError as refusal:
        outcome = refusal.path
    assert outcome == path
