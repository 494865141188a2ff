"""The cache outside the workspace, and the hashes that its keys are made of.

It holds work that must outlive DVC's deleting a stage's outputs. A key covers the settings, the
weights and the source of the code that an entry depends on, so an entry is never stale.
"""

import ast
import hashlib
import inspect
import io
import json
import logging
import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from stylecap.store.files import atomic, expanded

log = logging.getLogger(__name__)
T = TypeVar("T")

Arrays = dict[str, NDArray[Any]]


def cache_root() -> Path:
    """`STYLECAP_CACHE`, or the user's cache folder."""
    return expanded(os.environ.get("STYLECAP_CACHE") or user_cache_path("stylecap"))


def key_of(*parts: Any) -> str:
    """A short hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def code_digest(*sources: Path) -> str:
    """A hash of whole Python files, in which comments, docstrings and layout do not count.

    The files that they import are not followed: name each one that the result depends on.
    """
    trees = [ast.parse(source.read_bytes()) for source in sources]
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return key_of([ast.dump(tree) for tree in trees])


def sources_of(*defined: Any) -> list[Path]:
    """The files that define some classes and functions."""
    return [Path(inspect.getfile(inspect.unwrap(thing))) for thing in defined]


def write_cached(path: Path, arrays: Mapping[str, Any], compressed: bool = False) -> None:
    """Writes an .npz file, whose checksums let `read_cached` notice damage."""
    method = zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w", method, compresslevel=1) as archive:
        for name, array in arrays.items():  # numpy's own function has only a slow level
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_cached(path: Path) -> Arrays | None:
    """The entry's arrays, or None if it is absent or damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            # A flipped bit in the list of members can turn later members into a comment.
            if any(member.comment for member in archive.infolist()):
                raise zipfile.BadZipFile("wrong list of members")
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
    except FileNotFoundError:
        return None
    except (zipfile.BadZipFile, zlib.error, OSError, ValueError, EOFError, RuntimeError) as error:
        log.warning("%s is damaged (%s): doing that work again", path, error)
        return None


def fixed_subset(items: Iterable[T], size: int) -> list[T]:
    """At most `size` items, chosen by their hashes, so neither their order nor a seed matters."""
    return sorted(items, key=lambda item: key_of(repr(item)))[:size]
