"""The one photo reader: a file, as a viewer shows it, in 8-bit RGB."""

import io
import threading
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from stylecap.errors import InputError

MAX_PIXELS = 120_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "BMP", "GIF", "TIFF")

_filters = threading.Lock()  # the warning filters belong to the whole process

register_heif_opener()


def read_photo_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError(path, "the photo is missing") from error
    except OSError as error:
        raise InputError(path, f"the photo cannot be read ({error.strerror})") from error


def decode_photo(data: bytes, path: Path) -> Image.Image:
    """Decodes a file's `data`. `path` only names it in errors."""
    if not data:
        raise InputError(path, "the file is empty")
    too_large = f"the photo has over {MAX_PIXELS:,} pixels"
    try:
        with _filters, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow's own pixel limit, and odd EXIF
            image = Image.open(io.BytesIO(data), formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise InputError(path, too_large)
            image.getexif()
        return as_viewed(image)
    except Image.DecompressionBombError as error:
        raise InputError(path, too_large) from error
    except UnidentifiedImageError as error:
        raise InputError(path, f"not a photo in a known format ({', '.join(FORMATS)})") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError) as error:
        raise InputError(path, f"the photo is truncated or damaged ({error})") from error


def as_viewed(image: Image.Image) -> Image.Image:
    """Upright, in 8-bit RGB, with transparency on white."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA"))
    return image.convert("RGB")
