"""Named numpy arrays in a safetensors file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from stylecap.errors import InputError
from stylecap.store.files import atomic


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(save(dict(arrays)))


def read_arrays(path: Path, names: Sequence[str]) -> list[NDArray[Any]]:
    try:
        arrays = load_file(path)
        return [arrays[name] for name in names]
    except (OSError, SafetensorError, KeyError) as error:
        raise InputError(path, f"cannot be read ({error})") from error
