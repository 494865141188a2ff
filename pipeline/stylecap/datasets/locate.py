"""From the path that a user types to a data set's root and table."""

import os
from pathlib import Path

from stylecap.datasets.listing import Listing, is_photo
from stylecap.datasets.own.photo_names import plain_path
from stylecap.datasets.own.table import open_table
from stylecap.errors import InputError
from stylecap.store.files import expanded

_MAX_CLIMB = 2  # folders above a table


def locate(path: Path) -> tuple[Listing, str | None]:
    """A folder is its own root. A table's root is the nearest folder that has its photos too."""
    path = Path(os.path.abspath(expanded(path)))
    if path.is_dir():
        return Listing(path), None
    if not path.is_file():
        raise InputError(path, "no such file or folder")
    listing = Listing(path.parent)
    if not any(map(is_photo, listing.paths)) and (root := _photos_root(path)):
        listing = Listing(root)
    return listing, path.relative_to(listing.root).as_posix()


def _photos_root(table: Path) -> Path | None:
    """The parent that holds what the table's paths point at, or COCO's `annotations/..`."""
    if table.parent.name.lower() == "annotations":
        return table.parent.parent
    try:
        written = list(open_table(table).written_photos())
    except InputError:
        return None  # a published format, or a fault that reading the table will report
    parents = table.parents[1 : 1 + _MAX_CLIMB]
    photos = [
        Path(os.path.normpath(base / plain_path(name)))
        for name in written
        for base in (table.parent, *parents[:1])
    ]
    found = [photo for photo in photos if os.path.isfile(photo)]
    roots = (root for root in parents if all(photo.is_relative_to(root) for photo in found))
    return next(roots, None) if found else None
