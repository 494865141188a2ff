"""Writing files atomically, and reading them with errors that name the file and the place."""

import io
import json
import os
import re
import shutil
import socket
import stat
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import IO, Any

from stylecap import __version__
from stylecap.errors import InputError, StylecapError

HOST = f"{zlib.crc32(socket.gethostname().encode()):08x}"
SCRATCH = re.compile(r"\..+\.(?:(?P<host>\w{8})-(?P<pid>\d{1,9})-)?[0-9a-f]{8}\.partial")
ERRNO = re.compile(r"\(os error (\d+)\)|\[Errno (\d+)\]")
ABANDONED_AFTER = 3600  # seconds without a write, after which a scratch file may be deleted

MAX_TEXT_BYTES = 1_000_000_000
_CHUNK = 2**20


# Writing. A file appears under its name only once it is whole.


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` only if the block succeeds."""
    with _scratch_for(path) as scratch:
        yield scratch
        os.replace(scratch, path)


@contextmanager
def atomic_folder(folder: Path) -> Iterator[Path]:
    """Yields an empty folder that takes the place of `folder` only if the block succeeds."""
    folder = folder.resolve() if folder.is_symlink() or not folder.name else folder
    with _scratch_for(folder) as scratch:
        scratch.mkdir()
        yield scratch
        if folder.exists():
            shutil.rmtree(folder)
        scratch.rename(folder)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_jsonl(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            file.write(json.dumps(row, ensure_ascii=False, allow_nan=False) + "\n")


def copy_files(source: Path, target: Path) -> None:
    """Copies the `files_in` a folder as plain files, whatever links and modes DVC gave them."""
    for file in files_in(source):
        copy = target / file.relative_to(source)
        with file.open("rb") as old, atomic(copy) as scratch, scratch.open("wb") as new:
            shutil.copyfileobj(old, new)


@contextmanager
def _scratch_for(path: Path) -> Iterator[Path]:
    """Yields a scratch path. Any library's failure to write it becomes an OSError naming `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_once(path.parent.absolute())
    scratch = path.with_name(f".{path.name}.{HOST}-{os.getpid()}-{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            name = str(error.filename2 or error.filename or scratch)
            error.filename = name.replace(str(scratch), str(path))
        # safetensors, tokenizers and shutil.copytree give the error's number only as text.
        elif not isinstance(error, StylecapError) and (found := ERRNO.search(str(error))):
            number = int(found[1] or found[2])
            raise OSError(number, os.strerror(number), str(path)) from error
        raise
    finally:
        _delete(scratch)


def remove_abandoned(folder: Path) -> int:
    """Deletes the scratch files that killed processes left in a folder, and counts them."""
    count = 0
    for path in folder.glob(".*.partial"):
        with suppress(OSError):  # another process was quicker, or it is another user's
            if (name := SCRATCH.fullmatch(path.name)) and _is_abandoned(path, name):
                _delete(path)
                count += 1
    return count


_remove_abandoned_once = cache(remove_abandoned)


def _is_abandoned(path: Path, name: re.Match[str]) -> bool:
    if name["host"] == HOST:
        try:
            os.kill(int(name["pid"]), 0)  # which only asks whether it exists
        except ProcessLookupError:
            return True
    return time.time() - path.lstat().st_mtime > ABANDONED_AFTER


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


# Reading. A user's file may be huge, endless, or a pipe that nothing writes to.


def read_json(path: Path) -> Any:
    with _reading(path):
        return _parse(path, path.read_text(encoding="utf-8-sig"), first_line=1)


def read_jsonl(path: Path) -> Iterator[tuple[int, Any]]:
    """Yields each line's number and value. Blank lines are passed over."""
    with _reading(path), path.open(encoding="utf-8-sig", newline="\n") as file:
        for number, line in enumerate(file, start=1):
            if line.strip():
                yield number, _parse(path, line.rstrip(), first_line=number)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except UnicodeDecodeError as error:
        raise InputError(path, "not UTF-8 text") from error


def _parse(path: Path, text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {first_line + error.lineno - 1}"
        raise InputError(path, f"not valid JSON ({error.msg})", place=place) from error
    except (RecursionError, ValueError) as error:
        deep = isinstance(error, RecursionError)
        cause = "the JSON is nested too deeply" if deep else "a number has thousands of digits"
        raise InputError(path, cause, place=f"from line {first_line} on") from error


def read_bytes(path: Path, most: int = MAX_TEXT_BYTES) -> bytes:
    try:
        with open_without_waiting(path) as file:
            status = os.fstat(file.fileno())
            if status.st_size > most:
                raise _too_large(path, most)
            data = file.read() if stat.S_ISREG(status.st_mode) else read_stream(file, path, most)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    if not data and stat.S_ISFIFO(status.st_mode):
        raise InputError(path, "this is a pipe, and nothing writes to it")
    return data


def read_stream(file: IO[bytes], name: Path | str, most: int = MAX_TEXT_BYTES) -> bytes:
    held = io.BytesIO()
    while chunk := file.read(_CHUNK):
        held.write(chunk)
        if held.tell() > most:
            raise _too_large(name, most)
    return held.getvalue()


def open_without_waiting(path: Path) -> io.BufferedReader:
    """Unlike `open`, this does not wait for a named pipe to get a writer."""
    if not stat.S_ISFIFO(path.stat().st_mode):
        return path.open("rb")
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return open(descriptor, "rb")


def _too_large(name: Path | str, most: int) -> InputError:
    return InputError(name, f"the file is over {most // 10**6:,} MB")


def files_in(folder: Path) -> Iterator[Path]:
    """The files at any depth, in order. What is hidden, such as `.git`, is left out."""
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            yield from files_in(path) if path.is_dir() and not path.is_symlink() else [path]


def expanded(path: str | Path) -> Path:
    """The path with `~` expanded. Unlike `Path.expanduser`, it leaves an unknown `~name` alone."""
    return Path(os.path.expanduser(path))


# The format and version that every artifact records.


def stamp(kind: str, version: int) -> dict[str, Any]:
    """The keys by which an artifact records its format, that format's version and its writer."""
    return {"format": kind, "format_version": version, "made_by": f"stylecap {__version__}"}


def check_stamp(path: Path, found: Any, kind: str, version: int) -> None:
    """Refuses an artifact of another kind, or one that a later stylecap wrote."""
    if not isinstance(found, Mapping) or found.get("format") != kind:
        raise InputError(path, f"not a stylecap `{kind}` artifact")
    if not isinstance(theirs := found.get("format_version"), Integral):
        raise InputError(path, "`format_version` is missing, or not a whole number")
    if int(theirs) > version:
        raise InputError(
            path,
            f"format version {theirs} was written by {found.get('made_by')}, and this one reads up "
            f"to {version}: upgrade stylecap",
        )
