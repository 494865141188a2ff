import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from stylecap.errors import InputError
from stylecap.store.photos import decode_photo, read_photo_bytes

RED, BLUE = (200, 30, 30), (30, 30, 200)
PATH = Path("a photo é.jpg")


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def red_left_blue_right():
    image = Image.new("RGB", (64, 32), RED)
    image.paste(BLUE, (32, 0, 64, 32))
    return image


def colour(data, x=8, y=8):
    image = decode_photo(data, PATH)
    assert image.mode == "RGB"
    return pytest.approx(image.getpixel((x, y)), abs=8)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "BMP", "GIF", "TIFF"])
def test_formats(kind):
    data = saved(red_left_blue_right(), kind)
    assert (colour(data), colour(data, x=56)) == (RED, BLUE)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "TIFF"])
def test_a_photo_is_turned_upright_once(kind):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise, so that the left becomes the top
    data = saved(red_left_blue_right(), kind, exif=exif.tobytes())
    assert decode_photo(data, PATH).size == (32, 64)
    assert (colour(data), colour(data, y=56)) == (RED, BLUE)


@pytest.mark.parametrize(
    ("mode", "stored", "kind", "shown"),
    [
        ("L", 90, "JPEG", (90, 90, 90)),
        ("1", 1, "PNG", (255, 255, 255)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
        ("I;16", 0x4000, "PNG", (64, 64, 64)),
        ("I;16", 0x4000, "TIFF", (64, 64, 64)),
        ("RGBA", (0, 0, 0, 0), "PNG", (255, 255, 255)),
        ("RGBA", (0, 0, 0, 128), "WEBP", (127, 127, 127)),
        ("LA", (0, 0), "PNG", (255, 255, 255)),
    ],
)
def test_modes_look_as_in_a_viewer(mode, stored, kind, shown):
    assert colour(saved(Image.new(mode, (16, 16), stored), kind)) == shown


def test_a_palettes_transparent_colour_is_white():
    assert colour(saved(Image.new("P", (16, 16), 0), "PNG", transparency=0)) == (255, 255, 255)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF"])
def test_a_truncated_photo_is_refused(kind):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)
    data = saved(Image.fromarray(noise), kind)
    with pytest.raises(InputError, match="truncated or damaged"):
        decode_photo(data[: len(data) * 2 // 3], PATH)


@pytest.mark.parametrize(("data", "cause"), [(b"", "is empty"), (b"<html>", "not a photo")])
def test_what_is_no_photo_is_refused_by_name(data, cause):
    with pytest.raises(InputError, match=f"a photo é.jpg: .*{cause}"):
        decode_photo(data, PATH)


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    data = saved(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    data = data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    with pytest.raises(InputError, match="over 120,000,000 pixels"):
        decode_photo(data, PATH)


def test_a_missing_or_unreadable_file(tmp_path):
    with pytest.raises(InputError, match="is missing"):
        read_photo_bytes(tmp_path / "a.jpg")
    with pytest.raises(InputError, match="cannot be read"):
        read_photo_bytes(tmp_path)
