"""Refusing work that the disk has no room for, before it starts."""

import shutil
from pathlib import Path

from stylecap.errors import InputError
from stylecap.progress import readable_size


def require_room(folder: Path, size: int, purpose: str) -> None:
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            folder,
            f"{purpose} needs {readable_size(size)}, and {readable_size(free)} is free: make room, "
            "or choose another disk with --to",
        )
