"""Hashes photos and clips and decodes each once, so that no later stage meets a broken one."""

import logging
import os
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import PIL

from stylecap.errors import InputError
from stylecap.progress import bar
from stylecap.store.cache import cache_root, code_digest, key_of, sources_of
from stylecap.store.media import CLIP_READER, is_clip, media_digest, open_media
from stylecap.store.photos import decode_photo

MAX_PHOTO_BYTES = 500_000_000
_BATCH = 256  # photos between two notes in the cache

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Verdict:
    sha256: str | None
    problem: str | None = None


def check_photos(root: Path, paths: Sequence[str]) -> dict[str, Verdict]:
    """The cache lists the hashes of photos that decoded, so a rerun only reads and hashes."""
    reader = key_of(code_digest(CLIP_READER, *sources_of(decode_photo)), PIL.__version__)
    ledger = cache_root() / "checked" / f"{reader}.txt"
    good = _recall(ledger)

    def check(path: str) -> Verdict:
        try:
            sha256 = _checked(root / path, good)
        except InputError as error:
            return Verdict(None, error.cause)
        return Verdict(sha256)

    verdicts: dict[str, Verdict] = {}
    with (
        warnings.catch_warnings(),  # the reader's own filter is not safe across threads
        ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool,
        bar("checking photos", len(paths), "photos") as shown,
    ):
        warnings.simplefilter("ignore")
        for start in range(0, len(paths), _BATCH):
            batch = paths[start : start + _BATCH]
            for path, verdict in zip(batch, pool.map(check, batch), strict=True):
                verdicts[path] = verdict
                shown.update()
            _note(ledger, {sha256 for path in batch if (sha256 := verdicts[path].sha256)} - good)
    return verdicts


def _checked(path: Path, good: set[str]) -> str:
    """Its hash. A large clip is opened first, so that a long one is refused before it is read."""
    large = path.is_file() and path.stat().st_size > MAX_PHOTO_BYTES
    if large and not is_clip(path):
        raise InputError(path, f"the file is over {MAX_PHOTO_BYTES // 10**6} MB")
    if large:
        open_media(path)
    if (sha256 := media_digest(path)) not in good and not large:
        open_media(path)
    return sha256


def _recall(ledger: Path) -> set[str]:
    """A damaged line is no photo's hash, so it only costs one more decoding."""
    try:
        return set(ledger.read_text(encoding="ascii", errors="replace").split())
    except OSError:
        return set()


def _note(ledger: Path, hashes: set[str]) -> None:
    if not hashes:
        return
    try:
        ledger.parent.mkdir(parents=True, exist_ok=True)
        with ledger.open("a", encoding="ascii") as file:
            file.write("".join(f"\n{sha256}" for sha256 in sorted(hashes)))
    except OSError as error:
        log.debug("%s cannot be written (%s): photos will be decoded again", ledger, error)
