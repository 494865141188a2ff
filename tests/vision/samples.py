"""Photos and settings for tests of the vision package. Light enough for detectron2's Python."""

import hashlib

import numpy as np
from PIL import Image

from stylecap.config import FeatureSettings, ObjectSettings
from stylecap.store.manifest import Photo


def feature_settings(**changes):
    usual = {"backbone": "test_resnet", "weights": "random", "crops": 0, "batch_size": 4}
    return FeatureSettings(**usual | {"precision": "fp32"} | changes)


def object_settings(**changes):
    usual = {"backend": "detr", "weights": "pretrained", "size": 64, "precision": "fp32"}
    return ObjectSettings(**usual | {"threshold": 0.0, "max_objects": 5} | changes)


def make_photos(root, count, splits=("train",), size=(90, 60)):
    """Blotches of colour, different in each photo. The photos take `splits` in turn."""
    root.mkdir(parents=True, exist_ok=True)
    photos = []
    for number in range(count):
        blotches = np.random.default_rng(number).integers(256, size=(6, 9, 3), dtype=np.uint8)
        path = root / f"{number}.png"
        Image.fromarray(blotches).resize(size, Image.Resampling.BILINEAR).save(path)
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        photos.append(Photo(path.name, path.name, digest, splits[number % len(splits)], "test"))
    return photos
