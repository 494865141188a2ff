from collections import Counter

import pytest

from stylecap.data.curation import RATINGS, best_rated, left_out, read_ratings
from stylecap.data.prepare import read_dataset
from stylecap.errors import InputError, StylecapError
from stylecap.saco.index import (
    build_object_index,
    load_object_index,
    read_left_out,
    training_triplets,
)
from tests import toy


def test_low_ratings_are_left_out_and_unrated_captions_kept(toy_data, tmp_path):
    triplets = training_triplets(toy_data.captions)
    a, b, c, d = (caption.id for caption in triplets[:4])
    (tmp_path / "toy.csv").write_text(f"caption,rating\n{a},1\n{b},2\n{c},0\n{d},3\n")
    assert left_out(triplets, 2, None, tmp_path) == {a: "rated 1", c: "rated 0"}
    assert [caption.id for caption in best_rated(triplets, 3, tmp_path)] == [d, b, a]
    assert left_out(triplets, 0, None, tmp_path) == {}


def test_a_table_that_rates_nothing_is_reported(toy_data, tmp_path, caplog):
    (tmp_path / "toy.csv").write_text("caption,rating\n00.jpg,1\n")
    assert left_out(training_triplets(toy_data.captions), 2, None, tmp_path) == {}
    assert "toy.csv rates no training caption" in caplog.text


def test_the_index_holds_what_is_kept_and_lists_the_rest(toy_data, tmp_path):
    out, rows = tmp_path / "objects.faiss", tmp_path / "rows.json"
    settings = toy.params(index={"factual_per_photo": 1}).index
    build_object_index(toy_data.captions, toy_data.objects, settings, out, rows)
    kept = training_triplets(toy_data.captions, read_left_out(rows))
    assert set(Counter((c.image, c.style) for c in kept).values()) == {1}
    assert len(load_object_index(out, rows, kept)) == 24 * 3


def test_a_style_is_never_lost_whole(toy_data, tmp_path, monkeypatch):
    ratings = {caption.id: 1 for caption in toy_data.captions if caption.style == "romantic"}
    monkeypatch.setattr("stylecap.data.curation.read_ratings", lambda _: ratings)
    settings = toy.params(index={"min_rating": 2}).index
    with pytest.raises(StylecapError, match="no `romantic` caption is rated so high"):
        build_object_index(toy_data.captions, toy_data.objects, settings, tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"photo,rating\n1.jpg,2\n", "needs a column `caption`"),
        (b"caption,rating\n1,2\n2,good\n", "line 3: `good` is not a rating"),
        (b"caption,rating\n1,2,3\n", "line 2: more cells"),
        (b"caption,rating\n\xff,2\n", "not UTF-8"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, table, message):
    (tmp_path / "own.csv").write_bytes(table)
    with pytest.raises(InputError, match=message):
        read_ratings(tmp_path / "own.csv")


def test_flickrstyles_ratings_are_of_its_training_photos_alone(real_data):
    settings = toy.params(data={"sources": ["flickrstyle"], "root": str(real_data)}).data
    captions = read_dataset(settings, open_photos=False).captions
    rated = {c.id for c in captions if c.split == "train" and c.style != "factual"}
    assert len(rated) == 11_000
    assert read_ratings(RATINGS / "flickrstyle.csv").keys() == rated
