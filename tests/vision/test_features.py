import json
from dataclasses import replace

import h5py
import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.torch import save_file

from stylecap.errors import InputError, UnavailableError
from stylecap.hardware import device_key
from stylecap.store.grids import Grids
from stylecap.store.manifest import Request
from stylecap.vision.backbone import Backbone
from stylecap.vision.features import FreshGrids, extract_features
from tests.vision.samples import feature_settings, make_photos

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "photos"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "grid.h5"


@pytest.fixture
def extract(root, out, monkeypatch):
    """Runs the stage, and returns how many crops went through the network."""
    counts, network = [], Backbone.__call__
    monkeypatch.setattr(Backbone, "__call__", lambda b, c: counts.append(len(c)) or network(b, c))

    def run(photos, seed=0, device="cpu", **changes):
        counts.clear()
        extract_features(photos, root, out, feature_settings(**changes), seed, device)
        return sum(counts)

    return run


def test_fresh_grids_are_those_that_the_stage_would_store(extract, root, out):
    extract(photos := make_photos(root, 5), batch_size=2)
    fresh = FreshGrids(photos, root, feature_settings(batch_size=2), torch.device("cpu"))
    for some in (photos[::-1], photos[1:2]):
        requests = [Request(photo.id, style) for photo in some for style in ("glad", "sad")]
        found, stored = fresh.of(requests), Grids(out).of(requests)
        assert found.photos == stored.photos
        np.testing.assert_allclose(found.cells, stored.cells, atol=0.01)


def read(path, name):
    with h5py.File(path) as file:
        return file[name][:]


def test_each_row_holds_its_own_photos_grid(extract, root, out):
    photos = make_photos(root, 6)[::-1]
    extract(photos)
    backbone = Backbone(feature_settings(), torch.device("cpu"))
    assert read(out, "ids").tolist() == [f"{n}.png".encode() for n in (5, 4, 3, 2, 1, 0)]
    for photo, grid in zip(photos, read(out, "grid"), strict=True):
        (alone,) = backbone([backbone.crop(Image.open(root / photo.path))])
        np.testing.assert_allclose(grid, alone, rtol=2e-3, atol=1e-4 * alone.max())


def test_only_training_photos_get_crops_and_the_seed_picks_them(extract, root, out):
    photos = make_photos(root, 4, splits=("val", "train", "test", "train"))
    assert extract(photos, crops=3) == 4 + 2 * 3
    centres, crops = read(out, "grid"), read(out, "crops")
    assert read(out, "crop_rows").tolist() == [-1, 0, -1, 1]
    assert len({grid.tobytes() for grid in [*centres, *crops[0], *crops[1]]}) == 10

    assert extract(photos, seed=1, crops=3) == 2 * 3
    np.testing.assert_array_equal(read(out, "grid"), centres)
    assert not np.array_equal(read(out, "crops"), crops)

    assert extract(photos[::-1], crops=4) == 2
    np.testing.assert_array_equal(read(out, "crops")[::-1, :3], crops)


def test_adding_ten_photos_computes_ten(extract, root, out):
    photos = make_photos(root, 15)
    assert extract(photos[::3]) == 5
    before = read(out, "grid")
    assert extract(photos) == 10
    np.testing.assert_array_equal(read(out, "grid")[::3], before)
    assert extract(photos, batch_size=7) == 0


def test_a_photo_under_two_names_is_computed_once(extract, root, out):
    (photo,) = make_photos(root, 1)
    assert extract([photo, replace(photo, id="copy.png")]) == 1
    np.testing.assert_array_equal(*read(out, "grid"))


def test_the_same_bytes_come_from_an_empty_and_a_full_cache(extract, root, out, monkeypatch):
    photos, written = make_photos(root, 3), set()
    for cache, computed in (("a", 6), ("a", 0), ("b", 6)):
        monkeypatch.setenv("STYLECAP_CACHE", str(root.parent / cache))
        assert extract(photos, crops=1) == computed
        written.add(out.read_bytes())
    assert len(written) == 1
    assert str(root.parent).encode() not in written.pop()


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-99], lambda data: data[:999] + b"rot" + data[1002:]],
    ids=["emptied", "truncated", "overwritten"],
)
def test_a_damaged_entry_is_computed_again(extract, root, out, cache, caplog, damage):
    photos = make_photos(root, 3)
    extract(photos, batch_size=1)
    whole, entry = out.read_bytes(), min(cache.rglob("*.npz"))
    entry.write_bytes(damage(entry.read_bytes()))
    assert extract(photos, batch_size=1) == 1
    assert out.read_bytes() == whole
    assert f"{entry} is damaged" in caplog.text
    assert extract(photos) == 0


@pytest.mark.parametrize("change", [{"backbone": "test_convnext"}, {"precision": "bf16"}])
def test_other_settings_are_not_served_from_the_cache(extract, root, change):
    photos = make_photos(root, 2)
    assert [extract(photos), extract(photos, **change), extract(photos)] == [2, 2, 0]


def test_other_weights_under_the_same_name_are_not_served_from_the_cache(extract, root, out):
    photos, model, grids = make_photos(root, 2), root.parent / "model", []
    model.mkdir()
    for seed in (1, 2):
        torch.manual_seed(seed)
        network = timm.create_model("test_resnet")
        config = {"architecture": "test_resnet", "pretrained_cfg": network.pretrained_cfg}
        (model / "config.json").write_text(json.dumps(config))
        save_file(network.state_dict(), model / "model.safetensors")
        assert extract(photos, backbone=f"local-dir:{model}", weights="pretrained") == 2
        grids.append(read(out, "grid"))
    assert not np.array_equal(*grids)


def test_cached_photos_need_not_be_on_the_disk(extract, root):
    photos = make_photos(root, 2)
    extract(photos[:1])
    (root / "0.png").unlink()
    assert extract(photos) == 1


def test_a_photo_that_changed_or_went_since_prepare_is_named(extract, root, out):
    photos = make_photos(root, 2)
    (root / "1.png").replace(root / "0.png")
    with pytest.raises(InputError, match=r"0\.png: the photo has changed"):
        extract(photos)
    with pytest.raises(InputError, match=r"1\.png: the photo is missing"):
        extract(photos[1:])
    assert not out.exists()


def test_cuda_without_a_gpu_is_refused_and_not_swapped(extract, root, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(UnavailableError, match="device: cpu"):
        extract(make_photos(root, 1), device="cuda")


def test_a_gpus_features_are_cached_apart_from_a_cpus(extract, root, monkeypatch):
    assert [extract(photos := make_photos(root, 2)), extract(photos)] == [2, 0]
    on_gpu = device_key(torch.device("cuda", 1))
    monkeypatch.setattr("stylecap.vision.features.device_key", lambda _: on_gpu)
    assert extract(photos) == 2
