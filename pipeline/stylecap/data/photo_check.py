"""Hashes and decodes every photo and clip once, so that no later stage meets a broken one.

It also finds a photo's re-encoded and resized copies, which must share its split. A perceptual hash
proposes pairs. That hash sees only coarse shapes in grey and confuses similar drawings, so each
pair's thumbnails must agree too.
"""

import base64
import logging
import os
import warnings
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import imagehash
import numpy as np
import PIL
from PIL import Image

from stylecap.errors import InputError
from stylecap.progress import bar, track
from stylecap.store.cache import cache_root, code_digest, key_of, sources_of
from stylecap.store.media import CLIP_READER, is_clip, media_digest, open_media
from stylecap.store.photos import MAX_BYTES, decode_photo

log = logging.getLogger(__name__)

SIDE = 16  # pixels of a thumbnail's side
FINGERPRINT_BYTES = 8 + 3 * SIDE**2
MOST_BITS = 10  # bits in which two copies' 64-bit hashes may differ
MOST_LEVELS = np.array([14, 20, 20])  # the most by which a pixel's Y, Cb and Cr may differ
MOST_SHIFT = 2.5  # the most by which their means may differ, since re-encoding keeps those
LEAST_CONTRAST = 6  # the deviation of Y, under which a photo is too plain to be recognised
_CHUNK = 1024  # photos that are compared at once
_BATCH = 256  # photos between two writes to the cache


@dataclass(frozen=True, slots=True)
class PhotoCheck:
    sha256: str | None
    problem: str | None = None
    fingerprint: bytes = b""  # a clip has none


def check_photos(root: Path, paths: Sequence[str]) -> dict[str, PhotoCheck]:
    """Checks each photo. Those that decode are cached, so a rerun only reads and hashes them."""
    code = code_digest(CLIP_READER, *sources_of(open_media, decode_photo, fingerprint))
    reader = key_of(code, PIL.__version__, imagehash.__version__)
    cache_file = cache_root() / "checked" / f"{reader}.txt"
    known_good = _read_cache(cache_file)

    def check(path: str) -> PhotoCheck:
        try:
            return _checked(root / path, known_good)
        except InputError as error:
            return PhotoCheck(None, error.cause)

    checks: dict[str, PhotoCheck] = {}
    with (
        warnings.catch_warnings(),  # the reader's own filter is not safe across threads
        ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool,
        bar("checking photos", len(paths), "photos") as shown,
    ):
        warnings.simplefilter("ignore")
        for start in range(0, len(paths), _BATCH):
            batch = paths[start : start + _BATCH]
            for path, result in zip(batch, pool.map(check, batch), strict=True):
                checks[path] = result
                shown.update()
            new = [checks[path] for path in batch if checks[path].sha256 not in known_good]
            _append_to_cache(
                cache_file, {each.sha256: each.fingerprint for each in new if each.sha256}
            )
    return checks


def _checked(path: Path, known_good: Mapping[str, bytes]) -> PhotoCheck:
    """A large file is opened first, so that one past a limit is refused before it is hashed."""
    frames = open_media(path) if path.is_file() and path.stat().st_size > MAX_BYTES else None
    if (sha256 := media_digest(path)) in known_good:
        return PhotoCheck(sha256, None, known_good[sha256])
    frames = frames or open_media(path)
    return PhotoCheck(sha256, None, b"" if is_clip(path) else fingerprint(frames[0]))


def _read_cache(cache_file: Path) -> dict[str, bytes]:
    """A damaged line fails its checksum, so it only costs one more decoding."""
    known_good = {}
    with suppress(OSError), cache_file.open("rb") as file:
        for line in file:
            entry, _, checksum = line.strip().rpartition(b" ")
            if entry and checksum == b"%x" % zlib.crc32(entry):
                known_good[entry[:64].decode()] = base64.b64decode(entry[65:])
    return known_good


def _append_to_cache(cache_file: Path, fingerprints: Mapping[str, bytes]) -> None:
    if not fingerprints:
        return
    entries = (sha.encode() + b" " + base64.b64encode(own) for sha, own in fingerprints.items())
    try:
        cache_file.parent.mkdir(parents=True, exist_ok=True)
        with cache_file.open("ab") as file:
            file.write(b"".join(b"\n%s %x" % (entry, zlib.crc32(entry)) for entry in entries))
    except OSError as error:
        log.debug("%s cannot be written (%s): photos will be decoded again", cache_file, error)


def fingerprint(photo: Image.Image) -> bytes:
    """The photo's perceptual hash, followed by its thumbnail."""
    small = photo.resize((4 * SIDE, 4 * SIDE), Image.Resampling.LANCZOS, reducing_gap=4)
    thumbnail = small.resize((SIDE, SIDE), Image.Resampling.LANCZOS).convert("YCbCr")
    return np.packbits(imagehash.phash(small).hash).tobytes() + thumbnail.tobytes()


def group_copies(fingerprints: Sequence[bytes]) -> list[int]:
    """For each photo, a number that only its copies share."""
    table = np.frombuffer(b"".join(fingerprints), np.uint8).reshape(-1, FINGERPRINT_BYTES)
    hashes = table[:, :8].copy().view(np.uint64).ravel()
    pixels = table[:, 8:].reshape(-1, SIDE**2, 3)
    means = pixels.mean(axis=1)
    clear = np.array([each[:, 0].std() >= LEAST_CONTRAST for each in pixels], bool)
    groups = np.arange(len(table))
    for one in track(np.flatnonzero(clear), "looking for copies", "photos"):
        near = np.flatnonzero(np.bitwise_count(hashes[:one] ^ hashes[one]) <= MOST_BITS)
        near = near[clear[near] & (abs(means[near] - means[one]) <= MOST_SHIFT).all(axis=1)]
        for start in range(0, len(near), _CHUNK):
            same = near[start : start + _CHUNK]
            same = same[groups[same] != groups[one]]
            for step in (SIDE + 1, 1):  # the diagonal rules most out
                gaps = abs(pixels[same, ::step].astype(np.int16) - pixels[one, ::step])
                same = same[(gaps <= MOST_LEVELS).all(axis=(1, 2))]
            if len(same):
                groups[np.isin(groups, groups[same])] = groups[one]
    return list(groups.tolist())
