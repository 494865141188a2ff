"""What the HDF5 artifacts share: a format's version, the photos' ids, and reading by id.

h5py is imported only where a file is opened, so that captioning a photo does not load it.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stylecap.errors import InputError
from stylecap.store.files import atomic, check_stamp, stamp

if TYPE_CHECKING:
    import h5py


@contextmanager
def create_file(
    path: Path, kind: str, version: int, ids: Sequence[str], settings: Mapping[str, Any]
) -> Iterator["h5py.File"]:
    import h5py

    # Through a Python file, a full disk is a plain OSError, and HDF5 is left able to close.
    with atomic(path) as scratch, scratch.open("w+b") as raw, h5py.File(raw, "w") as file:
        file.attrs.update(stamp(kind, version) | {"settings": json.dumps(settings)})
        file.create_dataset("ids", data=list(ids), shape=len(ids), dtype=h5py.string_dtype())
        yield file


class PhotoFile:
    """An open HDF5 artifact with one row for each photo. Open it after a fork, never before."""

    def __init__(self, path: Path, kind: str, version: int) -> None:
        try:
            self.file = _open(path)
        except PermissionError as error:
            raise InputError(path, "no permission to read it") from error
        except OSError as error:
            cause = "not a whole HDF5 file" if path.exists() else "no such file"
            raise InputError(path, cause) from error
        try:
            check_stamp(path, self.file.attrs, kind, version)
            self.settings: dict[str, Any] = json.loads(self.file.attrs["settings"])
            self.ids: list[str] = self.file["ids"].asstr()[:].tolist()
        except (OSError, KeyError, RuntimeError, ValueError) as error:
            raise InputError(path, "not a whole HDF5 file") from error
        self.path = path
        self._rows = {photo: row for row, photo in enumerate(self.ids)}

    def __contains__(self, photo: str) -> bool:
        return photo in self._rows

    def row(self, photo: str) -> int:
        if photo not in self._rows:
            raise InputError(self.path, f"holds nothing for the photo `{photo}`")
        return self._rows[photo]


def _open(path: Path) -> "h5py.File":
    """Opens the file, without a lock if a network mount refuses one: it is only ever replaced.

    The default comes first, since HDF5 will not open one file in both ways in one process.
    """
    import h5py

    try:
        return h5py.File(path, "r")
    except OSError:
        return h5py.File(path, "r", locking=False)
