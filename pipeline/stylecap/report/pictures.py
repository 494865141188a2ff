"""Photos and attention maps as data URIs, so that a page needs no other file."""

import base64
import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from stylecap.errors import InputError
from stylecap.store.media import middle, open_media

DARKEST = 0.15


def open_picture(path: Path) -> Image.Image:
    """Plain grey where the photo is not on this machine, as after `dvc pull` of features alone."""
    try:
        return middle(open_media(path))
    except InputError:
        return Image.new("RGB", (64, 64), "#c8c8c8")


def as_uri(picture: Image.Image, side: int) -> str:
    picture, data = picture.copy(), io.BytesIO()
    picture.thumbnail((side, side))
    picture.save(data, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"


def lit(picture: Image.Image, weights: Sequence[float], most: float, margin: float) -> Image.Image:
    """The square that the backbone saw, brighter in a cell the nearer its weight is to `most`."""
    side, edge = 224, round(112 * (margin - 1))
    square = picture.resize((side + 2 * edge,) * 2).crop((edge, edge, side + edge, side + edge))
    cells = np.reshape(weights, (math.isqrt(len(weights)), -1)).astype(np.float32) / max(most, 1e-9)
    light = np.asarray(Image.fromarray(cells).resize(square.size, Image.Resampling.BICUBIC))
    light = DARKEST + (1 - DARKEST) * light.clip(0, 1) ** 0.5
    return Image.fromarray((np.asarray(square) * light[..., None]).astype(np.uint8))
