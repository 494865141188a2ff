from collections import Counter

import pytest

from stylecap.curation.ratings import RATINGS, left_out, read_ratings
from stylecap.errors import InputError, StylecapError
from stylecap.retrieval.object_index import (
    build_object_index,
    load_object_index,
    read_left_out,
    training_triplets,
)
from tests import toy


def test_low_ratings_are_left_out_and_unrated_captions_kept(toy_data, tmp_path):
    (tmp_path / "toy.csv").write_text("image,romantic,humorous\n00.jpg,1,2\n01.jpg,,0\n02.jpg,3\n")
    triplets = training_triplets(toy_data.captions)
    reasons = left_out(triplets, 2, None, tmp_path)
    found = {(c.image, c.style): reasons[c.id] for c in triplets if c.id in reasons}
    assert found == {("00.jpg", "romantic"): "rated 1", ("01.jpg", "humorous"): "rated 0"}
    assert left_out(triplets, 0, None, tmp_path) == {}


def test_a_column_that_rates_nothing_is_reported(toy_data, tmp_path, caplog):
    (tmp_path / "toy.csv").write_text("image, Romantic,funny\n00.jpg,1,1\n")
    assert len(left_out(training_triplets(toy_data.captions), 2, None, tmp_path)) == 1
    assert "the column `funny` rates no training caption" in caplog.text
    assert "`romantic`" not in caplog.text


def test_the_index_holds_what_is_kept_and_lists_the_rest(toy_data, tmp_path):
    out, rows = tmp_path / "objects.faiss", tmp_path / "rows.json"
    settings = toy.params(index={"factual_per_photo": 1}).index
    build_object_index(toy_data.captions, toy_data.objects, settings, out, rows)
    kept = training_triplets(toy_data.captions, read_left_out(rows))
    assert set(Counter((c.image, c.style) for c in kept).values()) == {1}
    assert len(load_object_index(out, rows, kept)) == 24 * 3


def test_a_style_is_never_lost_whole(toy_data, tmp_path, monkeypatch):
    ratings = {(photo, "romantic"): 1 for photo in toy_data.things}
    monkeypatch.setattr("stylecap.curation.ratings.read_ratings", lambda _: ratings)
    settings = toy.params(index={"min_rating": 2}).index
    with pytest.raises(StylecapError, match="no `romantic` caption is rated so high"):
        build_object_index(toy_data.captions, toy_data.objects, settings, tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (b"photo,sad\n1.jpg,2\n", "needs a column `image`"),
        (b"image,sad\n1.jpg,2\n2.jpg,good\n", "line 3: `good` is not a rating"),
        (b"image,sad\n1.jpg,2,3\n", "line 2: more cells"),
        (b"image,sad\n\xff.jpg,2\n", "not UTF-8"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, table, message):
    (tmp_path / "own.csv").write_bytes(table)
    with pytest.raises(InputError, match=message):
        read_ratings(tmp_path / "own.csv")


def test_flickrstyles_ratings_are_of_its_training_photos_alone(real_data):
    training = (real_data / "flickr8k/Flickr_8k.trainImages.txt").read_text().split()[:5500]
    rated = {(photo, style) for photo in training for style in ("humorous", "romantic")}
    assert read_ratings(RATINGS / "flickrstyle.csv").keys() == rated
