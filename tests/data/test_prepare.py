import hashlib
import shutil
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylecap.config import DemoSettings
from stylecap.data.demo.generate import draw_demo
from stylecap.data.entries import PhotoRef
from stylecap.data.prepare import prepare_data, with_fewer_photos
from stylecap.data.splits import StatedPhoto, assign_splits
from stylecap.errors import InputError
from stylecap.store import media
from stylecap.store.manifest import read_captions, read_photos, read_skipped
from stylecap.store.photos import decode_photo
from tests.data.folders import add_photos, album, read, settings, splits, write

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def root(tmp_path):
    return album(tmp_path / "data", 40)


def prepared(root, **changes):
    out = root.parent / "out"
    prepare_data(settings(root, **changes), out)
    return {path.name: path.read_bytes() for path in out.iterdir()}


def append(root, *rows):
    with (root / "captions.csv").open("a") as file:
        file.write("".join(f"{row}\n" for row in rows))


def test_the_demo_is_read_whole(tmp_path):
    draw_demo(DemoSettings(photos=60, seed=0), tmp_path / "demo")
    prepare_data(settings(tmp_path / "demo", "demo"), tmp_path / "out")
    rows = (tmp_path / "demo/captions.csv").read_text().splitlines()[1:]
    captions = read_captions(tmp_path / "out/captions.jsonl")
    assert Counter(c.split for c in captions) == Counter(row.rpartition(",")[2] for row in rows)


def test_the_manifest_describes_the_files(root):
    files = prepared(root)
    found = {photo.id: photo for photo in read_photos(root.parent / "out/images.jsonl")}
    captions = read_captions(root.parent / "out/captions.jsonl")
    assert (len(found), len({caption.id for caption in captions})) == (40, 80)
    for photo in found.values():
        assert photo.sha256 == hashlib.sha256((root / photo.path).read_bytes()).hexdigest()
    assert all(caption.split == found[caption.image].split for caption in captions)
    assert str(root).encode() not in b"".join(files.values())


def test_reordering_rows_changes_nothing_and_an_edit_leaves_the_photos(root):
    before = prepared(root)
    header, *rows = (root / "captions.csv").read_text().splitlines()
    text = "\n".join([header, *reversed(rows)])
    write(root / "captions.csv", text)
    assert prepared(root) == before
    write(root / "captions.csv", text.replace("view of p007", "glimpse"))
    after = prepared(root)
    assert after["images.jsonl"] == before["images.jsonl"]
    assert after["captions.jsonl"] != before["captions.jsonl"]


def test_splits_follow_the_shares_and_the_seed_and_stay_put(root):
    before = splits(read(root))
    after = splits(read(album(root, 400)))
    assert before.items() <= after.items()
    sizes = Counter(splits(read(root, test_share=0.3)).values())
    assert (sizes["val"], sizes["test"]) == (pytest.approx(40, abs=18), pytest.approx(120, abs=28))
    assert splits(read(root, seed=1)) != after


@given(st.integers(3, 12), st.integers(0, 10**6), st.sampled_from([0.0, 0.1, 0.45]))
def test_three_photos_are_enough_for_three_splits(count, seed, share):
    few = [StatedPhoto(PhotoRef(f"own:{n}", f"{n}"), "own", "t.csv", None) for n in range(count)]
    assign_splits(few, settings("data", seed=seed, val_share=share, test_share=share))
    assert {photo.split for photo in few} == {"train", "val", "test"}


def test_two_photos_are_refused(tmp_path):
    with pytest.raises(InputError, match="train, val and test each need one"):
        prepared(album(tmp_path / "data", 2))


def test_validation_is_carved_from_a_stated_training_split(root):
    rows = [f"p{n:03}.png,A view,{'test' if n < 5 else 'train'}" for n in range(40)]
    write(root / "captions.csv", "\n".join(["image,caption,split", *rows]))
    found = splits(read(root))
    assert [name for name in found if found[name] == "test"] == [f"p00{n}.png" for n in range(5)]
    assert "val" in found.values()


def test_a_held_out_photo_trains_neither_by_another_row_nor_as_a_copy(root):
    shutil.copy(root / "images/p000.png", root / "images/copy.png")
    rows = "p000.png,x,test\ncopy.png,x,train\np001.png,x,train\np001.png,y,val\np002.png,x,train"
    write(root / "captions.csv", f"image,caption,split\n{rows}")
    data = read(root)
    assert splits(data) == {
        "p000.png": "test",
        "copy.png": "test",
        "p001.png": "val",
        "p002.png": "train",
    }
    assert "2 photos marked for training" in data.notes[-1]


def test_copies_share_a_drawn_split(root):
    before = splits(read(root))
    for name in before:
        shutil.copy(root / "images" / name, root / "images" / f"copy of {name}")
    append(root, *(f"copy of {name},Again,factual" for name in before))
    assert splits(read(root)) == before | {
        f"copy of {name}": split for name, split in before.items()
    }


def test_unusable_photos_are_listed_with_their_split_and_too_many_fail(root):
    missing, empty, cut = [name for name, split in splits(read(root)).items() if split == "test"][
        :3
    ]
    (root / "images" / missing).unlink()
    (root / "images" / empty).write_bytes(b"")
    (root / "images" / cut).write_bytes((root / "images" / cut).read_bytes()[:60])
    with pytest.raises(InputError, match=r"3 of 40 photos cannot be used \(7.5%\)"):
        prepared(root)
    assert not (root.parent / "out").exists()
    prepared(root, max_skipped=0.1)
    skipped = read_skipped(root.parent / "out/skipped.jsonl")
    assert [(item.file, item.reason.partition(" (")[0], item.split) for item in skipped] == [
        (f"images/{missing}", "the photo is missing", "test"),
        (f"images/{empty}", "the file is empty", "test"),
        (f"images/{cut}", "the photo is truncated or damaged", "test"),
    ]
    assert len(read_captions(root.parent / "out/captions.jsonl")) == 74


def test_unusable_captions_are_listed(root):
    append(root, "p000.png,...,sad", "p000.png,,sad", f"p000.png,{'a ' * 600},sad", ",A dog,")
    assert [(item.place, item.reason) for item in read(root).skipped] == [
        ("line 82", "the caption has no word"),
        ("line 83", "the row has no caption"),
        ("line 84", "the caption has over 1,000 characters"),
        ("line 85", "the row names no photo"),
    ]


def test_text_without_photos_never_repeats_a_held_out_caption(root):
    lines = [f"a ROMANTIC view of p{number:03}!" for number in range(40)]
    write(root / "styles/romantic.txt", "\n".join(lines))
    data = read(root)
    training = {photo.id[:4] for photo in data.photos if photo.split == "train"}
    assert {c.text[-5:-1] for c in data.captions if c.image is None} == training
    assert len(data.skipped) == 40 - len(training) > 0
    assert "also the caption of a validation or test photo" in data.skipped[0].reason


def test_a_style_whose_name_is_too_long_for_a_file_is_refused(root):
    append(root, f"p000.png,A dog,{'浪' * 80}")
    with pytest.raises(InputError, match=r"line 82: .* 200 bytes"):
        read(root)


def test_only_new_photos_are_decoded_again(root, cache, monkeypatch):
    before = prepared(root)
    decoded = []

    def decode(data, path, cut):
        decoded.append(path.name)
        return decode_photo(data, path, cut)

    monkeypatch.setattr(media, "decode_photo", decode)
    assert (prepared(root), decoded) == (before, [])
    add_photos(root, "new.png")
    append(root, "new.png,A dog,sad")
    prepared(root)
    assert decoded == ["new.png"]
    next(cache.glob("checked/*")).write_bytes(b"\xff damaged")
    prepared(root)
    assert len(decoded) == 42


def test_a_cache_that_cannot_be_written_does_no_harm(root, cache):
    cache.write_text("a file where the folder should be")
    assert len(read(root).photos) == 40


def test_fewer_training_photos_cost_no_caption_and_no_held_out_photo(root):
    def kept(size):
        prepared(root, train_photos=size)
        out = root.parent / "out"
        return set(read_photos(out / "images.jsonl")), read_captions(out / "captions.jsonl")

    (every, captions), (more, _), (few, fewer_captions) = kept(None), kept(12), kept(5)
    assert few < more < every
    assert sum(photo.split == "train" for photo in few) == 5
    assert {photo.split for photo in every - few} == {"train"}
    assert sorted(c.id for c in fewer_captions) == sorted(c.id for c in captions)
    assert {c.image for c in fewer_captions} == {None, *(photo.id for photo in few)}


def test_a_style_that_loses_its_last_training_photo_is_named(root, caplog):
    data = read(root)
    kept = {photo.id for photo in with_fewer_photos(data, 5).photos}
    assert "no training photo is left" not in caplog.text
    rare = replace(next(c for c in data.captions if c.image not in kept), style="rare")
    with_fewer_photos(replace(data, captions=[*data.captions, rare]), 5)
    assert "no training photo is left for rare," in caplog.text
