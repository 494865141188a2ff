from random import Random

import pytest
from PIL import Image, ImageEnhance

from stylecap.data.demo.drawing import COLOURS, Scene, paint
from stylecap.data.photo_check import fingerprint, group_copies
from tests.data.folders import read, splits, write

pytestmark = pytest.mark.usefixtures("cache")


def drawing(seed, colour=0):
    return paint(Scene("kite", [*COLOURS][colour], "beach", "small"), Random(seed))


@pytest.mark.parametrize(
    ("name", "size", "quality"),
    [("c.jpg", (256, 256), 25), ("c.webp", (128, 128), 70), ("c.jpg", (500, 375), 80)],
)
def test_a_copy_of_a_test_photo_never_trains(tmp_path, name, size, quality):
    root = tmp_path / "data"
    rows = f"a.png,x,test\nb.png,y,val\n{name},z,train\nd.png,w,train"
    write(root / "t.csv", f"image,caption,split\n{rows}")
    for seed, each in enumerate(("a.png", "b.png", "d.png")):
        drawing(seed).save(root / each)
    drawing(0).resize(size).save(root / name, quality=quality)
    for _ in ("decoded", "from the cache"):
        data = read(root)
        assert splits(data) == {"a.png": "test", "b.png": "val", name: "test", "d.png": "train"}
        assert f"a.png = {name}" in data.notes[1]


def test_similar_and_plain_photos_are_no_copies():
    similar = [drawing(seed) for seed in range(20)] + [drawing(0, colour) for colour in (1, 2)]
    plain = [Image.new("RGB", (64, 64), (level, 90, 90)) for level in (100, 101, 102)]
    photos = [*similar, *plain, ImageEnhance.Brightness(similar[0]).enhance(0.95)]
    assert len(set(group_copies([*map(fingerprint, photos)]))) == len(photos)
