"""PERSONALITY-CAPTIONS' photos, which lie one by one on YFCC100M's server."""

import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from stylecap.datasets.downloads.transfer import DownloadError, GoneError, open_session, read_url
from stylecap.errors import InputError
from stylecap.progress import track
from stylecap.store.files import atomic, read_json, write_text
from stylecap.store.photos import decode_photo

CAPTION_FILES = ("train.json", "val.json", "valid.json", "test.json")
PHOTO_FOLDER, GONE_LIST = "yfcc_images", "gone_photos.log"
MAX_PHOTO_BYTES = 50_000_000
CONNECTIONS = 16
TRIAL = 100  # if this many fail before any has ever arrived, the fault is not the photos'


def missing_photos(folder: Path) -> list[str]:
    """The hashes that the captions under `folder` name, and that have no photo yet."""
    photos = folder / PHOTO_FOLDER
    files = [file for name in CAPTION_FILES for file in folder.rglob(name)]
    if not files:
        raise InputError(folder, f"holds none of {', '.join(CAPTION_FILES)}")
    hashes = dict.fromkeys(image_hash for file in files for image_hash in _hashes(file))
    return [image_hash for image_hash in hashes if not (photos / f"{image_hash}.jpg").exists()]


def fetch_photos(hashes: list[str], photos_url: str, folder: Path) -> int:
    """Returns how many are gone, and lists them. No checksums exist, so each photo is decoded."""
    photos, own = folder / PHOTO_FOLDER, threading.local()
    photos.mkdir(exist_ok=True)
    any_arrived = any(name.endswith(".jpg") for name in os.listdir(photos))

    def fetch_one(image_hash: str) -> bool:
        path = photos / f"{image_hash}.jpg"
        url = f"{photos_url}/{image_hash[:3]}/{image_hash[3:6]}/{path.name}"
        try:
            data = read_url(own.session, url, MAX_PHOTO_BYTES)
            decode_photo(data, path)
        except (GoneError, InputError):
            return False
        with atomic(path) as scratch:
            scratch.write_bytes(data)
        return True

    gone = []
    pool = ThreadPoolExecutor(
        CONNECTIONS, initializer=lambda: setattr(own, "session", open_session())
    )
    try:
        results = zip(hashes, pool.map(fetch_one, hashes), strict=True)
        for image_hash, arrived in track(results, "YFCC100M", "photos", len(hashes)):
            any_arrived |= arrived
            if not arrived:
                gone.append(image_hash)
            if not any_arrived and len(gone) == min(TRIAL, len(hashes)):
                cause = f"none of the first {len(gone)} photos came. A proxy may be in the way"
                raise DownloadError(photos_url, cause)
    finally:
        pool.shutdown(cancel_futures=True)
    write_text(folder / GONE_LIST, "".join(f"{image_hash}\n" for image_hash in gone))
    return len(gone)


def _hashes(file: Path) -> list[str]:
    records = read_json(file)
    if not isinstance(records, list):
        raise InputError(file, "expected a list of records")
    hashes = []
    for number, record in enumerate(records, start=1):
        image_hash = str(record.get("image_hash") if isinstance(record, dict) else None)
        if not re.fullmatch(r"[0-9a-f]{6,32}", image_hash):  # it becomes a file name and an address
            raise InputError(file, "`image_hash` is not hex digits", place=f"record {number}")
        hashes.append(image_hash)
    return hashes
