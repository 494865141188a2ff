"""Unpacking zip and tar files, within limits and never outside the folder that they are given.

The libraries only read here. Files are written by name and content alone, so an archive cannot
make a link or a device, or set an owner or a mode.
"""

import gzip
import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, cast

from stylecap.data.downloads.transfer import require_room
from stylecap.errors import InputError
from stylecap.progress import readable_size, track

# An archive that breaks one of these limits is refused whole, before anything is written.
MAX_MEMBERS = 500_000
MAX_BYTES = 40_000_000_000  # when unpacked
# An archive may unpack to 100 times its own size, or to 100 MB if that is more.
MAX_GROWTH, FREE_GROWTH_BYTES = 100, 100_000_000

_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError),
    *(EOFError, UnicodeDecodeError, RuntimeError),  # the last: encryption, or an unknown method
)


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    is_folder: bool
    is_file: bool
    open: Callable[[], IO[bytes]]


def unpack(archive: Path, folder: Path, keep: str = "*") -> list[str]:
    """Unpacks the members that match `keep`, and returns the names that now lie in `folder`.

    Nothing appears there until the whole archive has proved sound. Other files in it stay.
    """
    staging = folder / ".unpacking"
    shutil.rmtree(staging, ignore_errors=True)  # a killed run's
    staging.mkdir(parents=True)
    try:
        with _opened(archive) as members:
            wanted = _choose(archive, members, keep)
            size = sum(member.size for member in wanted.values())
            require_room(folder, size, f"unpacking {archive.name}")
            for name, member in track(wanted.items(), f"unpacking {archive.name}", "files"):
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                with member.open() as source, (staging / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
        names = sorted(os.listdir(staging))
        _merge(staging, folder)
        return names
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(archive, f"not a whole zip or tar file ({cause})") from error
    except (FileExistsError, NotADirectoryError, IsADirectoryError) as error:
        cause = f"`{Path(error.filename).name}` would have to be both a file and a folder"
        raise InputError(archive, cause) from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _choose(archive: Path, members: Iterator[_Member], keep: str) -> dict[str, _Member]:
    """The files to write, by their paths in the folder. One bad member fails the archive."""
    most = min(MAX_BYTES, max(FREE_GROWTH_BYTES, MAX_GROWTH * archive.stat().st_size))
    wanted, size = {}, 0
    for count, member in enumerate(members, start=1):
        size += member.size
        if count > MAX_MEMBERS:
            raise InputError(archive, f"holds over {MAX_MEMBERS:,} files")
        if size > most:
            raise InputError(archive, f"unpacks to over {readable_size(most)}")
        path = PureWindowsPath(member.name)  # knows both kinds of slash, and drives
        if path.anchor or ".." in path.parts or ":" in member.name:
            raise InputError(archive, "would be written outside the folder", place=member.name)
        if not (member.is_file or member.is_folder):
            raise InputError(archive, "is a link or a device, not a file", place=member.name)
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
        if member.is_file and not hidden and fnmatchcase(path.as_posix(), keep):
            wanted[path.as_posix()] = member
    if not wanted:
        raise InputError(archive, f"holds no file that matches `{keep}`")
    return wanted


@contextmanager
def _opened(path: Path) -> Iterator[Iterator[_Member]]:
    with path.open("rb") as file:
        is_zip = file.read(2) == b"PK"  # zipfile.is_zipfile also says yes to a tar that ends in one
    if is_zip:
        with zipfile.ZipFile(path) as zipped:
            yield _zip_members(zipped)
    else:
        with tarfile.open(path) as tarred:
            yield _tar_members(tarred)


def _zip_members(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for info in archive.infolist():
        kind = stat.S_IFMT(info.external_attr >> 16)  # 0 unless the zip was made on Unix
        is_folder = info.filename.endswith(("/", "\\"))
        is_file = not is_folder and kind in (0, stat.S_IFREG)
        yield _Member(
            info.filename, info.file_size, is_folder, is_file, partial(archive.open, info)
        )


def _tar_members(archive: tarfile.TarFile) -> Iterator[_Member]:
    for info in archive:
        opener = cast(Callable[[], IO[bytes]], partial(archive.extractfile, info))
        yield _Member(info.name, info.size, info.isdir(), info.isfile(), opener)
    # tarfile takes a damaged header for the end, and stops short of gzip's checksum.
    while rest := archive.fileobj.read(1 << 20):
        if rest.strip(b"\0"):
            raise tarfile.ReadError("a header is damaged")


def _merge(source: Path, target: Path) -> None:
    for item in source.iterdir():
        place = target / item.name
        if place.is_symlink():
            raise InputError(place, "is a link, and nothing is unpacked through one")
        if item.is_dir() and place.is_dir():
            _merge(item, place)
        else:
            item.replace(place)
