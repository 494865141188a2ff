"""Atomic writes, and JSON and JSON Lines with errors that name the place."""

import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stylecap import __version__
from stylecap.errors import InputError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a scratch path that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield scratch
        os.replace(scratch, path)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def expanded(path: str | Path) -> Path:
    """With `~` spelt out. Unlike `Path.expanduser`, it leaves the `~name` of no user as it is."""
    return Path(os.path.expanduser(path))


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_jsonl(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            file.write(json.dumps(row, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    with _reading(path):
        return _parse(path, path.read_text(encoding="utf-8-sig"), first_line=1)


def read_jsonl(path: Path) -> Iterator[tuple[int, Any]]:
    """Yields each line's number and value. Blank lines are passed over."""
    with _reading(path), path.open(encoding="utf-8-sig", newline="\n") as file:
        for number, line in enumerate(file, start=1):
            if line.strip():
                yield number, _parse(path, line.rstrip(), first_line=number)


def stamp(kind: str, version: int) -> dict[str, Any]:
    """What every artifact records about itself."""
    return {"format": kind, "format_version": version, "made_by": f"stylecap {__version__}"}


def check_stamp(path: Path, found: Mapping[str, Any], kind: str, version: int) -> None:
    """Refuses an artifact of another kind, or one that a later stylecap wrote."""
    if found.get("format") != kind:
        raise InputError(path, f"not a stylecap `{kind}` artifact")
    if found["format_version"] > version:
        raise InputError(
            path,
            f"format version {found['format_version']} was written by {found['made_by']}, and "
            f"this one reads up to {version}: upgrade stylecap",
        )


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
