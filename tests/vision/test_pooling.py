from pathlib import Path

import h5py
import numpy as np
import pytest
import torch

from stylecap.store.cache import file_digest
from stylecap.store.manifest import Photo
from stylecap.store.media import open_media
from stylecap.vision import per_photo
from stylecap.vision.backbone import Backbone
from stylecap.vision.features import extract_features
from stylecap.vision.pooling import pooled_detections
from tests.clips import write_clip
from tests.vision.samples import feature_settings, make_photos


def test_a_clips_grid_is_the_mean_of_its_frames_beside_photos(tmp_path, cache):
    first, last = make_photos(tmp_path, 2)
    path = write_clip(tmp_path / "a.mp4")
    media = [first, Photo("a.mp4", "a.mp4", file_digest(path), "train", "test"), last]
    extract_features(media, tmp_path, tmp_path / "grid.h5", feature_settings(), 0, "cpu")
    backbone = Backbone(feature_settings(), torch.device("cpu"))
    with h5py.File(tmp_path / "grid.h5") as file:
        for each, grid in zip(media, file["grid"][:], strict=True):
            alone = [backbone([backbone.crop(f)])[0] for f in open_media(tmp_path / each.path)]
            expected = np.mean(alone, axis=0, dtype=float)
            np.testing.assert_allclose(grid, expected, rtol=4e-3, atol=2e-4 * expected.max())


@pytest.mark.parametrize(
    ("edited", "again"),
    [("photos.py", 2), ("pooling.py", 1), ("clips.py", 1), ("media.py", 1), ("per_photo.py", 0)],
)
def test_an_edit_recomputes_only_what_depends_on_it(tmp_path, cache, monkeypatch, edited, again):
    """Of one photo and one clip."""
    path = write_clip(tmp_path / "a.mp4")
    media = [*make_photos(tmp_path, 1), Photo("a.mp4", "a.mp4", file_digest(path), "val", "test")]
    monkeypatch.setattr(per_photo, "_clip_code", per_photo._clip_code.__wrapped__)

    def entries():
        extract_features(media, tmp_path, tmp_path / "grid.h5", feature_settings(), 0, "cpu")
        return len(list(cache.rglob("*.npz")))

    before, read = entries(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda p: read(p) + b"x = 1" * (p.name == edited))
    assert entries() - before == again


def test_a_class_comes_from_the_frame_that_shows_it_best():
    def frame(number, *found):
        tags, scores = map(np.array, zip(*found, strict=True))
        return {"tags": tags, "scores": scores, "boxes": np.full((len(tags), 4), number)}

    clip = [
        frame(0, ("dog", 0.8), ("ball", 0.7)),
        frame(1, ("dog", 0.9), ("dog", 0.6), ("ball", 0.5), ("cat", 0.1)),
    ]
    photo = [frame(2, ("boat", 0.4))]
    merged, alone = pooled_detections(list, [clip, photo], most=3)
    assert merged["tags"].tolist() == ["dog", "ball", "dog"]
    assert (merged["scores"].tolist(), merged["boxes"][:, 0].tolist()) == (
        [0.9, 0.7, 0.6],
        [1, 0, 1],
    )
    assert alone is photo[0]
