import json
from urllib.parse import unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylecap.errors import InputError
from stylecap.store.manifest import (
    Caption,
    Photo,
    Skipped,
    read_captions,
    read_photos,
    read_skipped,
    style_stem,
    write_manifest,
)

PHOTOS = [
    Photo("café.jpg", "trip/café.jpg", "0" * 64, "train", "own"),
    Photo("b.jpg", "b.jpg", "1" * 64, "test", "own"),
]
CAPTIONS = [
    Caption("0", "café.jpg", "factual", "A table.", "train", "own"),
    Caption("1", None, "romantic", "A table\nfor two.", "train", "own"),
    Caption("2", "b.jpg", "romantic", "A rose.", "test", "own"),
]
SKIPPED = [Skipped("image", "c.jpg", None, "the file is empty", "val")]


@pytest.fixture
def folder(tmp_path):
    write_manifest(tmp_path, PHOTOS, CAPTIONS, SKIPPED)
    return tmp_path


def test_rows_come_back_and_are_counted(folder):
    assert read_photos(folder / "images.jsonl") == PHOTOS
    assert read_captions(folder / "captions.jsonl") == CAPTIONS
    assert read_skipped(folder / "skipped.jsonl") == SKIPPED
    about = json.loads((folder / "manifest.json").read_text())
    assert about["images"] == {"train": 1, "test": 1}
    assert about["captions"] == {"train": 2, "test": 1}
    assert (about["styles"], about["skipped"]) == ({"factual": 1, "romantic": 2}, 1)


def test_other_captions_leave_the_photos_file_as_it_was(folder):
    before = (folder / "images.jsonl").read_bytes()
    write_manifest(folder, PHOTOS, CAPTIONS[:1], [])
    assert (folder / "images.jsonl").read_bytes() == before


def test_a_later_version_is_refused(folder):
    about = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(about | {"format_version": 99}))
    with pytest.raises(InputError, match=r"manifest\.json: format version 99.*upgrade"):
        read_captions(folder / "captions.jsonl")


@pytest.mark.parametrize("row", [{"id": "a.jpg"}, vars(PHOTOS[0]) | {"width": 3}, [1], None])
def test_a_row_of_another_shape_is_named_by_its_line(folder, row):
    with (folder / "images.jsonl").open("a") as file:
        print(json.dumps(row), file=file)
    with pytest.raises(InputError, match=r"images\.jsonl, line 3: expected the keys id, path"):
        read_photos(folder / "images.jsonl")


@given(st.text(st.sampled_from('a猫 .,()%2F/\\:*?"<>|\0\n'), min_size=1))
def test_a_styles_file_name_is_safe_and_gives_the_style_back(style):
    stem = style_stem(style)
    assert unquote(stem) == style
    assert not set(stem) & set('/\\:*?"<>|\0\n')
    assert not stem.startswith(".")


def test_usual_style_names_stay_readable():
    assert style_stem("Breezy (Relaxed, Informal)") == "Breezy (Relaxed, Informal)"
