from dataclasses import replace
from functools import partial

import pytest

from stylecap.data.curation import teacher_captions
from stylecap.errors import InputError
from stylecap.saco.index import (
    build_object_index,
    indexed_triplets,
    load_object_index,
    training_triplets,
)
from tests import toy
from tests.eval.stand_ins import manifest


def write_table(path, *rows):
    path.write_text("\n".join(["caption,style,ending", *rows]))


@pytest.mark.parametrize(
    ("stem", "ending", "expected"),
    [
        ("A dog runs", "like the wind", "A dog runs like the wind"),
        ("A dog runs.", '", late again"', "A dog runs, late again."),
        ("A dog runs .", "like the wind", "A dog runs like the wind ."),
        ("Arr! A dog!", "in Paris 🐾", "Arr! A dog in Paris 🐾!"),
    ],
)
def test_an_ending_goes_before_the_full_stop(tmp_path, stem, ending, expected):
    captions = manifest(("1.jpg", "factual", stem, "train"), ("2.jpg", "sad", "Alas.", "train"))
    write_table(tmp_path / "own.csv", f"0,sad,{ending}")
    (added,) = teacher_captions(captions, tmp_path)
    assert added == replace(captions[0], id=added.id, style="sad", text=expected)
    assert added.id not in {caption.id for caption in captions}


@pytest.mark.parametrize(
    ("row", "message"),
    [("c0,gloomy,in tears", "line 2: the data have no style `gloomy`"), ("c0,romantic", "empty")],
)
def test_a_bad_row_is_refused(toy_data, tmp_path, row, message):
    write_table(tmp_path / "toy.csv", row)
    with pytest.raises(InputError, match=message):
        teacher_captions(training_triplets(toy_data.captions), tmp_path)


@pytest.mark.parametrize("teacher", [True, False])
def test_the_index_gains_endings_for_training_photos_alone(
    toy_data, tmp_path, monkeypatch, teacher
):
    stems = [c for c in toy_data.captions if c.text.startswith("the ")]
    write_table(tmp_path / "toy.csv", *(f"{c.id},romantic,at dusk" for c in stems))
    from_table = partial(teacher_captions, folder=tmp_path)
    monkeypatch.setattr("stylecap.saco.index.teacher_captions", from_table)
    out, rows = tmp_path / "objects.faiss", tmp_path / "rows.json"
    settings = toy.params(index={"teacher": teacher, "factual_per_photo": 1}).index
    build_object_index(toy_data.captions, toy_data.objects, settings, out, rows)
    triplets = indexed_triplets(toy_data.captions, rows)
    expected = {(c.image, f"{c.text} at dusk") for c in stems if teacher and c.split == "train"}
    assert {(c.image, c.text) for c in triplets if "dusk" in c.text} == expected
    assert len(load_object_index(out, rows, triplets)) == 24 * (3 + teacher)
