"""The publishers' formats: on made-up files, and on the real ones where STYLECAP_DATA is set."""

import csv
import pickle
import shutil
import tarfile
from collections import Counter
from typing import get_args

import pytest

from stylecap.config import Source
from stylecap.data.entries import Entry, Listing, PhotoRef, Uncaptioned
from stylecap.data.prepare import read_dataset, recognise
from stylecap.data.published import PUBLISHED, Published
from stylecap.errors import InputError
from tests.data.folders import add_photos, read, settings, splits, triples, write

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "data"


def coco_name(number):
    return f"COCO_val2014_{number:012}.jpg"


def karpathy(records, **sentence):
    return {
        "images": [
            {"filename": name, "split": split, "sentences": [{"raw": "A dog.", **sentence}]}
            for name, split in records.items()
        ]
    }


def flickrstyle(root, names):
    for folder, file in (("humor", "funny_train.txt"), ("romantic", "romantic_train.txt")):
        write(root / folder / file, "".join(f"{folder} {name[:7]}\r\n" for name in names))
        (root / folder / "train.p").write_bytes(pickle.dumps(names, protocol=0))


def test_flickrstyles_held_out_photos_do_not_train_through_flickr30k(root):
    names = [f"{1000000 + row}_0123456789.jpg" for row in range(7000)]
    flickrstyle(root, names)
    edges = {5499: "train", 5500: "val", 5999: "val", 6000: "test"}
    add_photos(root, *(f"30k/{1000000 + row}.jpg" for row in edges))
    in_30k = dict.fromkeys((f"{1000000 + row}.jpg" for row in edges), "train")
    write(root / "dataset_flickr30k.json", karpathy(in_30k))
    data = read(root, "flickr30k", "flickrstyle")
    assert splits(data) == dict(zip(in_30k, edges.values(), strict=True))
    assert triples(data)[:3] == [
        ("1005499.jpg", "factual", "A dog."),
        ("1005499.jpg", "humorous", "humor 1005499"),
        ("1005499.jpg", "romantic", "romantic 1005499"),
    ]


def test_a_pickle_that_would_call_something_is_refused_unrun(root, capsys):
    flickrstyle(root, ["1_a.jpg"])
    (root / "humor/train.p").write_bytes(b"cbuiltins\nprint\n(Vran\ntR.")
    with pytest.raises(InputError, match="more than a list of names"):
        read(root, "flickrstyle")
    assert "ran" not in capsys.readouterr().out


def test_lines_that_do_not_match_the_names_are_refused(root):
    flickrstyle(root, ["1_a.jpg", "2_b.jpg"])
    write(root / "humor/funny_train.txt", "one line")
    with pytest.raises(InputError, match="beside it names 2 photos"):
        read(root, "flickrstyle")


def test_senticap_and_coco_hold_out_each_others_photos(root):
    add_photos(root, *(f"train2017/{number:012}.jpg" for number in (1, 2, 3, 4)))
    shutil.copy(root / "train2017/000000000001.jpg", root / "train2017/000000000004.jpg")
    coco = {
        coco_name(1): "restval",
        coco_name(2): "test",
        coco_name(3): "restval",
        coco_name(4): "train",
    }
    write(root / "dataset_coco.json", karpathy(coco))
    senticap = {coco_name(1): "test", coco_name(2): "train", coco_name(3): "train"}
    write(root / "senticap_dataset.json", karpathy(senticap, sentiment=1))
    data = read(root, "senticap", "coco")
    assert list(splits(data).values()) == ["test", "test", "train", "test"]
    # SentiCap's own test references are as published: its caption of photo 2 is not among them.
    assert [c.image[11] for c in data.captions if c.style == "positive"] == ["1", "3"]
    assert "held out in test" in data.skipped[0].reason
    assert data == read(root, "coco", "senticap")


def test_a_resized_copy_that_kept_its_name_is_held_out_too(root):
    add_photos(root, coco_name(1), "mine/000000000001.png")
    write(root / "senticap_dataset.json", karpathy({coco_name(1): "test"}, sentiment=0))
    write(root / "mine.csv", "image,caption,split\n000000000001.png,A dog,train\n")
    assert list(splits(read(root, "senticap", "own")).values()) == ["test", "test"]


def test_personality_captions(root):
    trait = "Kind (Warm, Gentle)"
    for file, photo in (("train", "aa"), ("valid", "bb"), ("test", "cc")):
        more = (
            {"additional_comments": list("wxyz"), "500_candidates": ["no"]}
            if file == "test"
            else {}
        )
        write(
            root / f"{file}.json",
            [{"personality": trait, "comment": "v", "image_hash": photo, **more}],
        )
        add_photos(root, f"yfcc_images/{photo}.jpg")
    assert recognise(Listing(root), None) == ["personality_captions"]
    data = read(root, "personality_captions")
    assert splits(data) == {"aa.jpg": "train", "bb.jpg": "val", "cc.jpg": "test"}
    assert triples(data)[2:] == [("cc.jpg", trait.lower(), text) for text in "vwxyz"]


def test_common_file_names_are_not_taken_for_published_sets(root):
    write(root / "train.json", [{"image": "a.jpg", "caption": "A dog"}])
    write(root / "captions.txt", "image,caption\n1.jpg,A dog\n")
    write(root / "results.csv", "image,caption\n1.jpg,A dog\n")
    assert recognise(Listing(root), None) == []


def test_the_settings_know_the_names_of_the_table():
    assert set(get_args(Source)) == {"demo", "own", *PUBLISHED}


def test_a_reader_and_a_row_of_the_table_make_a_source(root, monkeypatch):
    def read_pets(listing, files):
        for line in (listing.root / files[0]).read_text().splitlines():
            name, split, text = line.split(";")
            yield Entry(files[0], None, listing.photo(f"pets:{name}", name), "Fond", text, split)

    monkeypatch.setitem(PUBLISHED, "senticap", Published("Pets", "pets.list", read_pets))
    add_photos(root, "deep/a.png", "deep/b.png", "deep/c.png")
    with pytest.raises(InputError, match=r"Pets is not in this folder: looked for pets\.list"):
        read(root, "senticap")
    rows = ["a.png;train;A dog.", "b.png;val;A cat.", "c.png;test;A hen.", "d.png;test;A cow."]
    write(root / "more/pets.list", "\n".join(rows))
    data = read(root, "senticap")
    assert recognise(Listing(root), None) == ["senticap"]
    assert splits(data) == {"a.png": "train", "b.png": "val", "c.png": "test"}
    assert triples(data)[0] == ("a.png", "fond", "A dog.")
    assert [(item.file, item.reason) for item in data.skipped] == [
        ("d.png", "the photo is missing")
    ]


@pytest.mark.parametrize(
    ("source", "file"),
    [("flickr8k_cn", "flickr8kzhc.caption.txt"), ("msvd_cn", "msvd_cn_captions_release_utf8.csv")],
)
def test_a_chinese_set_is_looked_for_under_its_own_name(root, source, file):
    root.mkdir()
    with pytest.raises(InputError, match=f"looked for {file}"):
        read(root, source)
    write(root / file, "")
    assert recognise(Listing(root), None) == [source]


def test_an_absent_or_malformed_source_is_named(root):
    write(root / "dataset_coco.json", {"images": [{"filename": "1.jpg"}]})
    with pytest.raises(InputError, match=r"SentiCap is not in this folder.*senticap_dataset"):
        read(root, "senticap")
    with pytest.raises(InputError, match="'split' was not found"):
        read(root, "coco")


def listed(root, *sources, **changes):
    return read_dataset(settings(root, *sources, **changes), open_photos=False)


def splits_stated(data):
    return Counter(item.split for item in [*data.photos, *data.skipped_photos])


def test_real_flickrstyle(real_data):
    data = listed(real_data, "flickrstyle")
    assert Counter(c.style for c in data.captions) == {
        "factual": 35000,
        "humorous": 7000,
        "romantic": 7000,
    }
    assert splits_stated(data) == {"train": 5500, "val": 500, "test": 1000}
    dev = (real_data / "flickr8k/Flickr_8k.devImages.txt").read_text().split()
    assert {photo.id for photo in data.photos if photo.split == "test"} == set(dev)
    assert not any("\ufffd" in caption.text for caption in data.captions)


def test_real_flickr8k_in_both_forms(real_data):
    token, kaggle = (
        listed(real_data / "flickr8k", "flickr8k", table=table) for table in (None, "captions.txt")
    )
    assert splits_stated(kaggle) == {"train": 6091, "val": 1000, "test": 1000}
    assert (token.stated["factual"], kaggle.stated["factual"]) == (40460, 40455)
    assert triples(token) == triples(kaggle)


def test_real_flickr30k_in_both_forms(real_data):
    folder = real_data / "flickr30k/sample"
    token, kaggle = (read(folder, "flickr30k", table=table) for table in (None, "results.csv"))
    assert (len(token.captions), kaggle.stated["factual"]) == (500, 505)  # with the malformed line
    assert triples(token) == triples(kaggle)


def test_real_senticap(real_data):
    data = listed(real_data, "senticap")
    assert data.stated == {"positive": 2380 + 493 + 2019, "negative": 2039 + 429 + 1509}
    assert splits_stated(data) == {"train": 1217, "val": 265, "test": 743}
    with (real_data / "senticap/senticap_dataset.csv").open() as file:
        flags = Counter(row["is_positive_sentiment"] for row in csv.DictReader(file))
    as_table = listed(real_data / "senticap", "own", table="senticap_dataset.csv").stated
    assert (as_table["positive"], as_table["negative"]) == (flags["1"], flags["0"])


def test_real_coco_with_and_without_karpathys_lists(real_data):
    official = read(real_data / "coco_sample", "coco")
    assert len(official.captions) == 500
    assert all((p.split == "train") == p.path.startswith("train") for p in official.photos)
    assert splits(listed(real_data, "coco"))["000000391895.jpg"] == "test"


def test_real_karpathy_record(real_data, root):
    add_photos(root, coco_name(391895))
    record = real_data / "karpathy/dataset_coco.first_record.transcribed.json"
    shutil.copy(record, root / "dataset_coco.json")
    assert [caption.split for caption in read(root, "coco").captions] == ["test"] * 5


def test_real_traits_stay_215_styles(real_data, root):
    lines = (real_data / "personality_captions/personalities.txt").read_text().splitlines()
    traits = [line for line in lines if line.strip() and "Traits" not in line]
    write(
        root / "train.json", [{"personality": t, "comment": "x", "image_hash": "a"} for t in traits]
    )
    assert len(listed(root, "personality_captions").stated) == 215


@pytest.mark.slow
def test_real_five_styles_leak_nothing(real_data, root):
    root.mkdir()
    for name in ("flickrstyle", "flickr8k", "senticap"):
        (root / name).symlink_to(real_data / name)
    with tarfile.open(real_data / "flickr30k/flickr30k.tar.gz") as archive:
        archive.extractall(root / "flickr30k", filter="data")
    factual = real_data / "senticap/coco_factual_captions.derived.json"
    (root / "captions_train2014.json").symlink_to(factual)  # all of SentiCap's photos, as training
    write(root / "captions_val2014.json", {"images": [], "annotations": []})
    data = listed(root, "flickrstyle", "flickr30k", "senticap", "coco")
    assert set(data.stated) == {"factual", "humorous", "romantic", "positive", "negative"}
    for source in ("flickrstyle", "senticap"):
        alone = listed(root, source)
        assert splits(alone).items() <= splits(data).items()
    assert {caption.source for caption in data.captions} == {
        "flickrstyle",
        "flickr30k",
        "senticap",
        "coco",
    }
    split_of = splits(data)
    assert all(caption.split == split_of[caption.image] for caption in data.captions)


@pytest.mark.parametrize("split", ["Test", "validation", ""])
def test_a_reader_cannot_give_a_split_of_its_own_naming(split):
    with pytest.raises(InputError, match=f"pets.list, line 3: .* split '{split}'"):
        Entry("pets.list", "line 3", None, "romantic", "A dog waits.", split)
    with pytest.raises(InputError, match=f"rex.jpg: .* split '{split}'"):
        Uncaptioned(PhotoRef("pets:rex", "rex.jpg"), split)
