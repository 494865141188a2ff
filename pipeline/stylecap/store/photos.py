"""Decodes a photo as a viewer shows it: upright, in 8-bit RGB."""

import io
import threading
import warnings
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from stylecap.errors import InputError
from stylecap.store.files import read_bytes

MAX_BYTES = 500_000_000
MAX_PIXELS = 120_000_000
# A photo above WHOLE_PIXELS is halved until it is within SHRUNK_PIXELS. No network sees more.
WHOLE_PIXELS, SHRUNK_PIXELS = 25_000_000, 8_000_000
SHRUNK_BY = "shrunk_by"  # the key of `Image.info` that holds the factor
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "BMP", "GIF", "TIFF")
_WHITES = (1, 2**8, 2**10, 2**12, 2**14, 2**16)  # the white level of floats, and of sensors
_ORIENTATIONS = {  # by EXIF's orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

Cropper = Callable[[Image.Image], Image.Image]

_filters = threading.Lock()  # the warning filters belong to the whole process
_large = threading.Lock()  # so that threads hold one large photo between them

register_heif_opener()


def read_photo_bytes(path: Path) -> bytes:
    try:
        return read_bytes(path, MAX_BYTES)
    except InputError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            raise InputError(path, "the photo is missing") from error
        if error.__cause__:
            raise InputError(path, f"the photo cannot be read ({error.cause})") from error
        raise


def decode_photo(data: bytes, path: Path, crop: Cropper | None = None) -> Image.Image:
    """Decodes a file's `data`. `path` names it in errors, and `crop` is applied at full size."""
    if not data:
        raise InputError(path, "the file is empty")
    too_large = f"the photo has over {MAX_PIXELS:,} pixels"
    try:
        with _filters, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow's own pixel limit, and odd EXIF
            image: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise InputError(path, too_large)
            _orientation(image)
        factor = _shrink_factor(image)
        with _large if factor > 1 else nullcontext():
            if crop:
                image = crop(as_viewed(image))
                return _reduced(image, _shrink_factor(image))
            width = image.width
            if factor > 1:  # a JPEG can be decoded at the smaller size
                image.draft(None, (image.width // factor or 1, image.height // factor or 1))
            image = as_viewed(image, factor // round(width / image.width) or 1)
            image.info[SHRUNK_BY] = factor
            return image
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise InputError(path, too_large) from error
    except UnidentifiedImageError as error:
        raise InputError(path, f"not a photo in a known format ({', '.join(FORMATS)})") from error
    except Exception as error:  # Pillow's decoders raise errors of every kind on damaged bytes
        raise InputError(path, f"the photo is truncated or damaged ({error})") from error


def as_viewed(image: Image.Image, shrinking: int = 1) -> Image.Image:
    """The image upright, in 8-bit RGB, with transparency on white."""
    image.load()  # which turns a TIFF by itself
    turn = _orientation(image)
    image = _in_8_bits(image)
    if image.mode not in ("RGB", "RGBA", "L", "CMYK") or "transparency" in image.info:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image = _reduced(image, shrinking)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    image = image.convert("RGB")
    image.info = {}  # so that nothing turns it again
    return image if turn is None else image.transpose(turn)


def _orientation(image: Image.Image) -> Image.Transpose | None:
    """The turn that EXIF asks for. Pillow's `exif_transpose` would fail on any odd tag."""
    with suppress(Exception):  # damaged EXIF says nothing about the pixels
        return _ORIENTATIONS.get(int(image.getexif().get(ExifTags.Base.Orientation, 1)))
    return None


def _shrink_factor(image: Image.Image) -> int:
    pixels, factor = image.width * image.height, 1
    while pixels > WHOLE_PIXELS and pixels > SHRUNK_PIXELS * factor**2:
        factor *= 2
    return factor


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    return image.reduce(factor) if factor > 1 else image


def _in_8_bits(image: Image.Image) -> Image.Image:
    """Scales a deep image by its brightest pixel, since its file seldom states the range in use."""
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
        values -= values.min(initial=0)
        values *= 256 / _white(float(values.max(initial=0)))
        return Image.fromarray(values.clip(0, 255, out=values).astype(np.uint8))
    bits = getattr(image, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, ())
    if image.mode == "RGB" and 16 in bits:  # of which Pillow has kept the high bytes
        gain = 2**16 / _white(256 * (max(image.getextrema(), key=max)[1] + 0.5))  # type: ignore[arg-type, index]
        return image.point([min(255, int(level * gain)) for level in range(256)] * 3)
    return image


def _white(brightest: float) -> float:
    return next((white for white in _WHITES if white / 4 <= brightest < white), brightest or 1)
