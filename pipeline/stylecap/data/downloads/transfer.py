"""HTTP downloads. urllib3's `Retry` decides what is tried again, how often and after what wait.

It cannot resume a body that breaks off, and nor can pooch, so the loop around it is ours.
"""

import hashlib
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from time import sleep
from typing import TypeVar

import requests
import urllib3

from stylecap import __version__
from stylecap.data.downloads.catalogue import Archive
from stylecap.errors import InputError, UnavailableError
from stylecap.progress import bar, readable_size

T = TypeVar("T")
log = logging.getLogger(__name__)

RETRIES = 5  # in a row, after 1, 2, 4, 8 and 16 seconds, or after the server's Retry-After
RETRY = urllib3.Retry(
    total=RETRIES + 1,
    backoff_factor=0.5,
    backoff_max=120,  # seconds, which bounds Retry-After too
    status_forcelist={408, 429, *range(500, 600)},
).increment()  # uses up the first retry, which urllib3 would make without waiting
TIMEOUT = 60  # seconds of silence
MAX_UNKNOWN_BYTES = 5_000_000_000  # for an archive whose size the catalogue lacks
CHUNK = 1 << 16


class DownloadError(UnavailableError):
    def __init__(self, url: str, cause: str) -> None:
        super().__init__(f"cannot download {url}: {cause}.")


class GoneError(DownloadError):
    """The server does not have the file, or will not give it."""


def download(archive: Archive, path: Path) -> None:
    """`path` appears only when it is whole and verified. Until then its bytes are in a .part."""
    part = path.with_name(f"{path.name}.part")
    part.touch()
    begun = part.stat().st_size
    require_room(path.parent, (archive.size or 0) - begun, f"downloading {archive.name}")
    with open_session() as session:
        _with_retries(
            archive.url, lambda: _append_rest(session, archive, part), lambda: part.stat().st_size
        )
    if fault := find_fault(archive, part):
        part.unlink()
        if not begun:
            raise DownloadError(archive.url, fault)
        log.warning("%s: the resumed download is damaged, so it starts afresh", archive.name)
        download(archive, path)
    else:
        part.replace(path)


def read_url(session: requests.Session, url: str, most: int) -> bytes:
    """A small file's bytes, of which there may be at most `most`."""

    def attempt() -> bytes:
        with session.get(url, stream=True, timeout=TIMEOUT) as response:
            _check_status(response, url)
            return b"".join(_chunks(response, url, most, done=0))

    return _with_retries(url, attempt, lambda: 0)


def open_session() -> requests.Session:
    session = requests.Session()
    # Without `identity`, byte ranges could count in a stream that the server compresses.
    session.headers.update({"User-Agent": f"stylecap/{__version__}", "Accept-Encoding": "identity"})
    return session


def find_fault(archive: Archive, path: Path) -> str | None:
    """How the file differs from the published one, if it does."""
    size = path.stat().st_size
    if archive.size not in (None, size):
        return f"it has {size:,} bytes, and the published file has {archive.size:,}"
    if archive.checksum is None:
        return None
    algorithm, _, wanted = archive.checksum.partition(":")
    digest = hashlib.new(algorithm, usedforsecurity=False)  # else a FIPS system refuses MD5
    with path.open("rb") as file, bar(f"checking {archive.name}", size // 10**6, "MB") as shown:
        while block := file.read(10**6):
            digest.update(block)
            shown.update(len(block) // 10**6)
    found = digest.hexdigest()
    return None if found == wanted else f"its {algorithm} is {found}, and should be {wanted}"


def require_room(folder: Path, size: int, purpose: str) -> None:
    """Refuses work for which the disk has no room, before it starts."""
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            folder,
            f"{purpose} needs {readable_size(size)}, and {readable_size(free)} is free: make room, "
            "or choose another disk with --to",
        )


def _with_retries(url: str, attempt: Callable[[], T], progress: Callable[[], int]) -> T:
    """Repeats `attempt` under `RETRY`, whose count starts again whenever `progress` has grown."""
    retry, furthest = RETRY, progress()
    while True:
        try:
            return attempt()
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            if progress() > furthest:
                retry, furthest = RETRY, progress()
            if not retry.total:
                raise DownloadError(url, f"{_cause(error)}, after {RETRIES} retries") from error
            retry = retry.increment()
            wait = retry.get_backoff_time()
            if isinstance(error, requests.HTTPError) and error.response is not None:
                with suppress(urllib3.exceptions.InvalidHeader):
                    asked = retry.get_retry_after(error.response.raw) or 0
                    wait = min(max(wait, asked), retry.backoff_max)
            log.info("%s: %s; trying again in %d s", url.rpartition("/")[2], _cause(error), wait)
            sleep(wait)


def _append_rest(session: requests.Session, archive: Archive, part: Path) -> None:
    """One attempt to append the rest of the file to `part`."""
    done = part.stat().st_size
    if done == archive.size:
        return
    headers = {"Range": f"bytes={done}-"} if done else {}
    with session.get(archive.url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if response.status_code == 416 and done:  # nothing lies beyond what we have
            return
        _check_status(response, archive.url)
        if response.status_code != 206:  # this server sends only whole files
            done = 0
        elif not response.headers.get("Content-Range", "").startswith(f"bytes {done}-"):
            part.write_bytes(b"")
            raise requests.RequestException("the server sent another part of the file")
        left = response.raw.length_remaining
        total = archive.size if left is None else done + left
        with (
            part.open("ab" if done else "wb") as file,
            bar(archive.name, total and total // 10**6, "MB", done // 10**6) as shown,
        ):
            for chunk in _chunks(response, archive.url, archive.size or MAX_UNKNOWN_BYTES, done):
                done += file.write(chunk)
                shown.update(done // 10**6 - shown.n)
        if left is None and done < (archive.size or 0):  # with no length, a break looks like an end
            raise requests.RequestException("the connection broke")


def _chunks(response: requests.Response, url: str, most: int, done: int) -> Iterator[bytes]:
    """The bytes as sent, since some servers call a .tgz's compression a content encoding."""
    too_large = DownloadError(url, f"it is larger than the {readable_size(most)} that it may be")
    if done + (response.raw.length_remaining or 0) > most:
        raise too_large
    for chunk in response.raw.stream(CHUNK, decode_content=False):
        done += len(chunk)
        if done > most:
            raise too_large
        yield chunk


def _check_status(response: requests.Response, url: str) -> None:
    status = response.status_code
    answer = f"the server answered {status} {response.reason}"
    if RETRY.is_retry("GET", status):
        raise requests.HTTPError(answer, response=response)
    if status in (403, 404, 410):  # S3 says 403 of a file that it lacks
        raise GoneError(url, answer)
    if status not in (200, 206):
        raise DownloadError(url, answer)


def _cause(error: Exception) -> str:
    """Says what failed in plain words, since the libraries' own messages are nested reprs."""
    match error:
        case requests.exceptions.SSLError():
            return "no secure connection could be made (is the server's certificate trusted?)"
        case requests.exceptions.ProxyError():
            return "the proxy gave no connection"
        case requests.Timeout() | urllib3.exceptions.TimeoutError():
            return "the server did not answer in time"
        case requests.ConnectionError():
            return "the server cannot be reached"
        case urllib3.exceptions.HTTPError():
            return "the connection broke"
    return str(error)
