import csv
import json
import re
from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydantic import ValidationError

from stylecap.config import DemoSettings
from stylecap.data.demo.drawing import COLOURS, Scene
from stylecap.data.demo.english import ENGLISH
from stylecap.data.demo.generate import draw_demo
from stylecap.store.photos import decode_photo

THINGS = ["bicycle", "car", "clock", "cup", "kite", "umbrella"]
STYLES = ["romantic", "humorous", "gloomy"]

scenes = st.builds(
    Scene,
    st.sampled_from(THINGS),
    st.sampled_from(list(COLOURS)),
    st.sampled_from(["beach", "field", "snow", "street"]),
    st.sampled_from(["small", "large"]),
)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    draw_demo(DemoSettings(photos=60, seed=0), folder)
    return folder


def table(folder):
    with (folder / "captions.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def truth(folder):
    return json.loads((folder / "things.json").read_text())


def photo(folder, name):
    path = folder / "images" / name
    return decode_photo(path.read_bytes(), path)


def test_each_photo_has_three_factual_captions_and_one_in_each_style(demo):
    rows = table(demo)
    assert list(truth(demo)) == [f"{number:04d}.jpg" for number in range(1, 61)]
    for name, scene in truth(demo).items():
        own = [row for row in rows if row["image"] == f"images/{name}"]
        assert [row["style"] for row in own] == ["factual"] * 3 + STYLES
        assert len({row["caption"] for row in own}) == 6
        assert all(scene["thing"] in row["caption"] for row in own)
        assert {row["split"] for row in own} == {scene["split"]}
        with Image.open(demo / "images" / name) as image:
            assert (image.format, image.size) == ("JPEG", (256, 256))


def test_each_thing_is_split_70_10_20(demo):
    counts = Counter((scene["thing"], scene["split"]) for scene in truth(demo).values())
    shares = {"train": 7, "val": 1, "test": 2}
    assert counts == {(thing, split): shares[split] for thing in THINGS for split in shares}


def test_photos_show_the_colour_that_their_captions_name(demo):
    for name, scene in truth(demo).items():
        distance = np.abs(np.asarray(photo(demo, name), int) - COLOURS[scene["colour"]]).max(2)
        assert (distance < 35).sum() > 100, name


def test_the_smallest_demo_is_the_start_of_a_larger_one_and_fills_every_split(demo, tmp_path):
    draw_demo(DemoSettings(photos=18, seed=0), tmp_path)
    assert table(tmp_path) == table(demo)[: 18 * 6]
    for name in truth(tmp_path):
        assert (tmp_path / "images" / name).read_bytes() == (demo / "images" / name).read_bytes()
    assert len({(scene["thing"], scene["split"]) for scene in truth(tmp_path).values()}) == 18
    with pytest.raises(ValidationError, match="photos"):
        DemoSettings(photos=17, seed=0)


def test_another_seed_shares_no_photo(demo, tmp_path):
    draw_demo(DemoSettings(photos=18, seed=1), tmp_path)
    paths = [*demo.glob("images/*"), *tmp_path.glob("images/*")]
    assert len({path.read_bytes() for path in paths}) == 60 + 18


@pytest.mark.parametrize("style", ["factual", *STYLES])
def test_wording_varies(demo, style):
    captions = [row["caption"] for row in table(demo) if row["style"] == style]
    assert len(set(captions)) >= 0.95 * len(captions)
    assert Counter(text.split()[-1] for text in captions).most_common(1)[0][1] < len(captions) / 5


@settings(max_examples=300)
@given(scenes, st.sampled_from(["factual", *STYLES]), st.integers(0))
def test_a_caption_is_a_short_sentence_that_is_true_of_its_scene(scene, style, seed):
    text = ENGLISH.describe(scene, style, Random(seed))
    words = re.findall(r"\w+", text.lower())
    assert re.fullmatch(r"[A-Z][a-z]*(,? [a-z]+){3,18}\.", text)
    assert [thing for thing in THINGS if thing in text] == [scene.thing]
    assert words.count(scene.thing) == 1
    assert set(words) & set(COLOURS) <= {scene.colour}
    assert not re.search(r"\ba [aeiou]|\ban [^aeiou]", text.lower())


@pytest.mark.slow
def test_the_real_detector_names_the_things(demo):
    import torch

    from stylecap.vision.objects import load_detector
    from tests.vision.samples import object_settings

    wanted = object_settings(model="facebook/detr-resnet-50", size=256)
    detector = load_detector(wanted, torch.device("cpu"))
    named = []
    for name, scene in truth(demo).items():
        (found,) = detector([photo(demo, name)])
        named.append(scene["thing"] in found["tags"][found["scores"] > 0.7])
    assert np.mean(named) >= 0.85
