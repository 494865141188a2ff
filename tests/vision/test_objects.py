import importlib.util
import shutil

import h5py
import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from stylecap.config import DemoSettings
from stylecap.data.demo.generate import draw_demo
from stylecap.errors import UnavailableError
from stylecap.store.cache import file_digest
from stylecap.store.manifest import Photo
from stylecap.vision.detr import Detr
from stylecap.vision.objects import detect_objects
from tests.vision.samples import make_photos, object_settings

pytestmark = pytest.mark.usefixtures("cache")


def save_tiny_detr(folder, seed):
    torch.manual_seed(seed)
    backbone = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1], out_features=["stage2"]
    )
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    config = transformers.DetrConfig(
        backbone_config=backbone,
        d_model=16,
        num_queries=8,
        id2label=dict(enumerate(["cat", "dog", "teddy bear"])),
        init_std=0.7,  # wide enough for the queries to disagree
        **{f"{part}_{key}": sizes[key] for part in ("encoder", "decoder") for key in sizes},
    )
    transformers.DetrForObjectDetection(config).save_pretrained(folder)
    transformers.DetrImageProcessor().save_pretrained(folder)


@pytest.fixture(scope="module")
def tiny_detr(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detr")
    save_tiny_detr(folder, seed=0)
    return str(folder)


@pytest.fixture
def detect(tmp_path, tiny_detr, monkeypatch):
    """Runs the stage, and returns how many photos went through the network."""
    seen, network = [], Detr.__call__
    monkeypatch.setattr(Detr, "__call__", lambda d, some: seen.extend(some) or network(d, some))

    def run(photos, **changes):
        seen.clear()
        settings = object_settings(**{"model": tiny_detr} | changes)
        detect_objects(photos, tmp_path, tmp_path / "objects.h5", settings, "cpu")
        return len(seen)

    return run


def stored(folder, row):
    with h5py.File(folder / "objects.h5") as file:
        count = file["counts"][row]
        tags = file["tags"].asstr()[row, :count].tolist()
        return tags, file["scores"][row, :count], file["boxes"][row, :count]


def assert_as_in_the_pipeline(found, model, photo, size, threshold, most):
    edges = {"shortest_edge": size, "longest_edge": size * 5 // 3}
    processor = transformers.AutoImageProcessor.from_pretrained(model, size=edges)
    pipeline = transformers.pipeline(
        "object-detection", model, image_processor=processor, device="cpu"
    )
    wanted = sorted(pipeline(photo, threshold=threshold), key=lambda one: -one["score"])[:most]
    tags, scores, boxes = found
    assert tags == [one["label"] for one in wanted] != []
    np.testing.assert_allclose(scores, [one["score"] for one in wanted], atol=1e-3)
    corners = [list(one["box"].values()) for one in wanted]
    np.testing.assert_allclose(boxes, corners, atol=1.05)  # the pipeline drops the fractions


def test_detr_finds_what_transformers_pipeline_finds_in_each_photo_alone(
    detect, tmp_path, tiny_detr
):
    photos = make_photos(tmp_path, 2, size=(70, 200))[1:] + make_photos(tmp_path, 1, size=(150, 99))
    detect(photos)
    for row, photo in enumerate(photos):
        found = stored(tmp_path, row)
        assert np.ptp(found[1]) > 0.01
        assert_as_in_the_pipeline(found, tiny_detr, Image.open(tmp_path / photo.path), 64, 0, 5)


@pytest.mark.slow
def test_the_pretrained_detr_agrees_with_the_pipeline_too(detect, tmp_path):
    draw_demo(DemoSettings(photos=18, seed=0), tmp_path)
    path, model = tmp_path / "images" / "0001.jpg", "facebook/detr-resnet-50"
    photo = Photo(path.name, "images/0001.jpg", file_digest(path), "train", "demo")
    detect([photo], model=model, size=256, threshold=0.5)
    assert stored(tmp_path, 0)[0][0] == "bicycle"
    assert_as_in_the_pipeline(stored(tmp_path, 0), model, Image.open(path), 256, 0.5, 5)


def test_adding_ten_photos_detects_in_ten(detect, tmp_path):
    photos = make_photos(tmp_path, 13)
    assert [detect(photos[5:8]), detect(photos), detect(photos)] == [3, 10, 0]


def test_another_threshold_filters_what_is_cached(detect, tmp_path):
    photos = make_photos(tmp_path, 1)
    detect(photos)
    tags, scores, boxes = stored(tmp_path, 0)
    assert detect(photos, threshold=float(scores[1] + scores[2]) / 2) == 0
    assert stored(tmp_path, 0)[0] == tags[:2]
    np.testing.assert_array_equal(stored(tmp_path, 0)[2], boxes[:2])
    assert detect(photos, threshold=1.0) == 0
    assert stored(tmp_path, 0)[0] == []


@pytest.mark.parametrize(
    "change", [{"size": 96}, {"max_objects": 7}, {"weights": "random"}, {"precision": "bf16"}]
)
def test_other_settings_are_not_served_from_the_cache(detect, tmp_path, change):
    photos = make_photos(tmp_path, 1)
    assert [detect(photos), detect(photos, **change), detect(photos, **change)] == [1, 1, 0]


def test_other_weights_under_the_same_name_are_not_served_from_the_cache(detect, tmp_path):
    photos = make_photos(tmp_path, 1)
    for seed in (1, 2):
        save_tiny_detr(tmp_path / "model", seed)
        assert detect(photos, model=str(tmp_path / "model")) == 1


def test_the_same_bytes_come_from_an_empty_and_a_full_cache(detect, tmp_path, cache):
    photos, out = make_photos(tmp_path, 3), tmp_path / "objects.h5"
    detect(photos)
    first = out.read_bytes()
    assert (detect(photos), out.read_bytes()) == (0, first)
    shutil.rmtree(cache)
    assert (detect(photos), out.read_bytes()) == (3, first)


def test_a_model_with_damaged_weights_gets_one_line(detect, tmp_path, tiny_detr):
    model = shutil.copytree(tiny_detr, tmp_path / "model")
    (model / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(UnavailableError, match=r"^objects\.model: cannot load [^\n]*\Z"):
        detect(make_photos(tmp_path, 1), model=str(model))
    assert not (tmp_path / "objects.h5").exists()


@pytest.mark.skipif(bool(importlib.util.find_spec("detectron2")), reason="detectron2 is installed")
def test_without_detectron2_the_message_says_what_to_install_or_set(detect, tmp_path):
    with pytest.raises(UnavailableError, match=r"(?s)pip install.*objects\.backend: detr"):
        detect(make_photos(tmp_path, 1), backend="faster_rcnn")


def test_photos_that_share_a_batch_get_what_they_get_alone(detect, tmp_path, cache):
    photos = make_photos(tmp_path, 4)[1:] + make_photos(tmp_path, 1, size=(60, 99))
    photos.insert(1, photos.pop())
    found = []
    for size in (1, 4):
        detect(photos, batch_size=size)
        found.append([stored(tmp_path, row) for row in range(4)])
        shutil.rmtree(cache)
    for (tags, *alone), (same_tags, *together) in zip(*found, strict=True):
        assert tags == same_tags
        for ours, theirs in zip(alone, together, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-2)
