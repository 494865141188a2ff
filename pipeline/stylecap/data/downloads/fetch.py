"""Brings a data set, and the one that holds its photos, into a folder. Repeating it is cheap."""

import logging
import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import filelock

from stylecap.data.downloads.archives import unpack
from stylecap.data.downloads.catalogue import RELEASES, Archive, Release, RequestForm, Yfcc
from stylecap.data.downloads.transfer import (
    DownloadError,
    GoneError,
    download,
    find_fault,
    open_session,
    read_url,
)
from stylecap.errors import InputError, StylecapError, UnavailableError
from stylecap.progress import readable_size, track
from stylecap.store.cache import file_digest
from stylecap.store.files import atomic, read_json, write_json, write_text
from stylecap.store.photos import decode_photo

log = logging.getLogger(__name__)

WORK = ".fetch"  # in each data set's folder: the lock, unfinished downloads, and what is unpacked

CAPTION_FILES = ("train.json", "val.json", "valid.json", "test.json")
PHOTO_FOLDER, GONE_LIST = "yfcc_images", "gone_photos.log"
MAX_PHOTO_BYTES = 50_000_000
CONNECTIONS = 16
TRIAL = 100  # if this many photos fail and none has ever arrived, the connection is at fault


@dataclass(frozen=True)
class Fetched:
    folders: list[Path]
    gone_photos: int


def fetch_dataset(name: str, root: Path, confirm: Callable[[str], bool]) -> Fetched:
    """Fills `root/name`. `confirm` puts a question to the user."""
    releases = _needed_for(name)
    for release in releases.values():
        size = sum(archive.size or 0 for archive in release.archives)
        note = f", {readable_size(size)}" if size else ""
        log.info("%s%s\n  Terms: %s", release.title, note, release.terms)

    gone = 0
    for each, release in releases.items():
        with _locked(folder := root / each):
            for archive in release.archives:
                _fetch_archive(archive, folder)
            if release.form:
                _take_requested_photos(release.form, folder)
            if release.yfcc:
                gone += _fetch_yfcc(release.yfcc, folder, confirm)
    return Fetched([root / name for name in releases], gone)


def _needed_for(name: str) -> dict[str, Release]:
    """The release, and the part of another release that holds its photos."""
    release = RELEASES[name]
    if not (other := release.photos_from):
        return {name: release}
    photos = RELEASES[other]
    if part := release.photos_in:
        title = f"{photos.title}: only {part} (`stylecap fetch {other}` adds the rest)"
        archives = tuple(archive for archive in photos.archives if archive.name == part)
        photos = replace(photos, title=title, archives=archives)
    return {name: release, other: photos}


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    (folder / WORK).mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(folder / WORK / "lock", blocking=False):
            yield
    except filelock.Timeout as error:
        raise StylecapError(f"{folder}: another `stylecap fetch` is filling it") from error


def _fetch_archive(archive: Archive, folder: Path) -> None:
    """An archive that the user put in the folder is used and left there; ours is removed."""
    if _is_unpacked(archive.name, folder):
        log.info("%s: already unpacked", archive.name)
        return
    theirs, ours = folder / archive.name, folder / WORK / archive.name
    if theirs.exists():
        if fault := find_fault(archive, theirs):
            raise InputError(theirs, f"{fault}. Remove it, and it will be downloaded")
    elif not ours.exists():
        try:
            download(archive, ours)
        except DownloadError as error:
            advice = f"Run the command again to carry on, or get the file yourself as {theirs}"
            raise UnavailableError(f"{error} {advice}") from error

    try:
        names = unpack(theirs if theirs.exists() else ours, folder, archive.keep)
    except InputError as error:
        if error.path == ours:  # the archive is at fault, and not the disk
            ours.unlink()
        raise
    if archive.checksum is None:
        _compare_known_files(archive, folder)
    _note_unpacked(archive.name, folder, names)
    ours.unlink(missing_ok=True)
    log.info("%s: unpacked in %s", archive.name, folder)


def _compare_known_files(archive: Archive, folder: Path) -> None:
    """Warns of an unexpected file. Our checksums are of a third party's copy, so may be wrong."""
    log.info("%s: no checksum is published, so only its own CRCs were checked", archive.name)
    for name, digest in archive.known_files.items():
        if digest not in map(file_digest, folder.rglob(name)):
            log.warning("%s lacks the %s that stylecap was tested on", archive.name, name)


def _take_requested_photos(form: RequestForm, folder: Path) -> None:
    for name in form.archives:
        if (folder / name).exists() and not _is_unpacked(name, folder):
            _note_unpacked(name, folder, unpack(folder / name, folder))
    if not any((folder / form.folder).glob("*.jpg")):
        raise UnavailableError(
            f"the captions are in place, but the photos must be asked for at {form.url}. Put "
            f"{form.archives[0]}, or the folder {form.folder} that it unpacks to, in {folder} "
            "and run the command again."
        )


def _fetch_yfcc(yfcc: Yfcc, folder: Path, confirm: Callable[[str], bool]) -> int:
    if not (missing := missing_photos(folder)):
        (folder / GONE_LIST).unlink(missing_ok=True)
        return 0
    question = (
        f"{len(missing):,} photos are to be fetched from YFCC100M. Do you have the right to use "
        f"it, as {yfcc.terms_url} describes?"
    )
    if not confirm(question):
        raise UnavailableError(
            "the captions are in place, but the photos need your right to use YFCC100M: see "
            f"{yfcc.terms_url}, then run the command again with --confirm-yfcc. Photos that you "
            f"already have go in {folder / PHOTO_FOLDER}"
        )
    if gone := fetch_photos(missing, yfcc.photos_url, folder):
        log.warning(
            "photos that are gone or unreadable: %d, listed in %s", gone, folder / GONE_LIST
        )
    return gone


def _note_unpacked(archive: str, folder: Path, names: list[str]) -> None:
    write_json(folder / WORK / f"{archive}.unpacked", names)


def _is_unpacked(archive: str, folder: Path) -> bool:
    try:
        names = read_json(folder / WORK / f"{archive}.unpacked")
    except InputError:
        return False
    return all((folder / name).exists() for name in names)


# PERSONALITY-CAPTIONS' photos, which are fetched one by one from YFCC100M's server.


def missing_photos(folder: Path) -> list[str]:
    """The hashes that the captions under `folder` name, and that have no photo yet."""
    photos = folder / PHOTO_FOLDER
    files = [file for name in CAPTION_FILES for file in folder.rglob(name)]
    if not files:
        raise InputError(folder, f"holds none of {', '.join(CAPTION_FILES)}")
    hashes = dict.fromkeys(image_hash for file in files for image_hash in _hashes(file))
    return [image_hash for image_hash in hashes if not (photos / f"{image_hash}.jpg").exists()]


def fetch_photos(hashes: list[str], photos_url: str, folder: Path) -> int:
    """Fetches the photos, lists those that are gone, and returns how many those are.

    No checksums are published, so each photo is decoded instead.
    """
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
