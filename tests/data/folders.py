"""Small data sets on disk, and reading them back."""

import hashlib
import json

from PIL import Image

from stylecap.config import DataSettings
from stylecap.data.prepare import read_dataset


def add_photos(root, *names):
    """Each name gets a picture of its own."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.frombytes("RGB", (4, 4), hashlib.sha384(name.encode()).digest()).save(root / name)


def write(path, content, encoding="utf-8"):
    """Text as it is, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        (content if isinstance(content, str) else json.dumps(content)).encode(encoding)
    )
    return path


def album(root, photos, styles=("factual", "romantic")):
    names = [f"p{number:03}.png" for number in range(photos)]
    add_photos(root, *(f"images/{name}" for name in names))
    rows = [f"{name},A {style} view of {name[:4]},{style}" for name in names for style in styles]
    write(root / "captions.csv", "\n".join(["image,caption,style", *rows, ""]))
    return root


def settings(root, *sources, **changes):
    values = {"table": None, "seed": 0, "val_share": 0.1, "test_share": 0.1, "max_skipped": 0.05}
    return DataSettings(root=str(root), sources=list(sources or ["own"]), **values | changes)


def read(root, *sources, **changes):
    return read_dataset(settings(root, *sources, **changes))


def triples(data):
    return sorted((caption.image or "", caption.style, caption.text) for caption in data.captions)


def splits(data):
    return {photo.id: photo.split for photo in data.photos}
