"""Outputs that are damaged in DVC's cache too.

An output is a hard link to its cached copy, so harm to the one is harm to the other. DVC trusts
its cache: it checks the damage out again, even after `dvc repro -f`, and calls it up to date.
"""

import filecmp
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from stylecap.errors import InputError, StylecapError
from stylecap.paths import LOCK
from stylecap.progress import track
from stylecap.store.files import read_json
from stylecap.store.params import read_yaml

CURE = "Run `stylecap cache repair`, and then `dvc repro` or `dvc pull`."


class Cached(NamedTuple):
    output: Path
    copy: Path  # in DVC's cache, which names it by its MD5

    def is_damaged(self) -> bool:
        if not self.copy.is_file():
            return False
        with self.copy.open("rb") as file:
            found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
        return found.hexdigest() != self.copy.parent.name + self.copy.stem


def damaged_outputs(near: Path | None = None) -> list[Cached]:
    """Checks every output that dvc.lock records, or only the one that holds the path `near`."""
    if not (LOCK.is_file() and Path(".dvc").is_dir()):
        return []
    outputs = [o for o in _outputs() if not near or near.absolute().is_relative_to(o[0].absolute())]
    if not outputs:
        return []
    cache = dvc_cache() / "files" / "md5"
    files = [file for path, md5 in outputs for file in _files(path, md5, cache)]
    return [file for file in track(files, "checking DVC's cache", "files") if file.is_damaged()]


def remove(damaged: list[Cached]) -> None:
    """Deletes them, so that DVC finds them missing. An output that differs from its copy stays."""
    for output, copy in damaged:
        if output.is_file() and (output.samefile(copy) or filecmp.cmp(output, copy, shallow=False)):
            output.unlink()
    for _, copy in damaged:
        copy.unlink(missing_ok=True)


def describe(damaged: list[Cached]) -> str:
    more = f" (and {len(damaged) - 1} more)" * (len(damaged) > 1)
    return f"{damaged[0].output}{more} is damaged in DVC's cache, from where it is checked out"


def dvc_cache() -> Path:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo() as repo:
            return Path(repo.cache.local_cache_dir)
    except DvcException as error:
        raise StylecapError(f"DVC cannot open this workspace: {error}") from error


def _outputs() -> list[tuple[Path, str]]:
    lock: Any = read_yaml(LOCK, YAML(typ="safe", pure=True))
    try:
        outs = [out for stage in lock["stages"].values() for out in stage.get("outs", ())]
        return [(Path(out["path"]), str(out["md5"])) for out in outs if "md5" in out]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(LOCK, "not as DVC writes it: restore it from git, or delete it") from error


def _files(output: Path, md5: str, cache: Path) -> Iterator[Cached]:
    """A folder is cached as a list of its files, and then each of those."""
    yield (cached := Cached(output, cache / md5[:2] / md5[2:]))
    if md5.endswith(".dir") and cached.copy.is_file() and not cached.is_damaged():
        for row in read_json(cached.copy):
            yield from _files(output / row["relpath"], row["md5"], cache)
