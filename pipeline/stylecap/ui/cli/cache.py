"""`stylecap cache`: shows, clears, repairs and moves the caches."""

import json
import logging
import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from stylecap.console import printable
from stylecap.errors import InputError, StylecapError
from stylecap.store.files import expanded, remove_abandoned

log = logging.getLogger(__name__)

# The folders that stylecap makes in STYLECAP_CACHE. It deletes nothing else there.
PARTS = ("features", "objects", "descriptions", "contents", "checked", "checkpoints", "models")

app = typer.Typer(help="Show, clear, repair or move the caches.")


@app.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show each cache's size and place."""
    if context.invoked_subcommand:
        return
    found = {
        name: (_size(folder), str(folder.resolve())) for name, folder in _cache_folders().items()
    }
    if as_json:
        print(json.dumps({name: {"bytes": n, "path": path} for name, (n, path) in found.items()}))
        return
    for name, (size, path) in found.items():
        print(f"{name:12}{size / 1e6:10,.1f} MB  {path}")


@app.command()
def clear(
    parts: Annotated[
        list[str] | None,
        typer.Argument(help=f"Among {', '.join(PARTS)}.", show_default="all of these"),
    ] = None,
) -> None:
    """Delete cached work, which the next run that needs it does again."""
    from stylecap.store.cache import cache_root

    others = "`hf cache rm` clears Hugging Face's cache, and `dvc gc` clears DVC's."
    if unknown := sorted(set(parts or ()) - set(PARTS)):
        raise StylecapError(
            f"cannot clear `{unknown[0]}`: choose among {', '.join(PARTS)}. {others}"
        )
    freed = 0
    for folder in (cache_root() / part for part in parts or PARTS):
        if folder.is_dir():
            freed += _size(folder)
            shutil.rmtree(folder.resolve())
            folder.resolve().mkdir()  # a link that `move` left may lead here
    print(f"Freed {freed / 1e6:,.1f} MB. {others}")


@app.command()
def repair() -> None:
    """Delete damaged outputs with their copies in DVC's cache, and what killed runs left."""
    from stylecap.damage import damaged_outputs, remove
    from stylecap.store.cache import cache_root

    remove(damaged := damaged_outputs())
    for output, _ in damaged:
        print(printable(f"Removed the damaged copies of {output}"))
    swept = sum(
        remove_abandoned(Path(folder))
        for part in PARTS
        for folder, *_ in os.walk(cache_root() / part)
    )
    then = "`dvc repro` makes those again, or `dvc pull` fetches them."
    print(f"{then if damaged else 'No output is damaged.'} Half-written files removed: {swept}.")


@app.command()
def move(to: Annotated[Path, typer.Argument(help="A folder, on any disk.")]) -> None:
    """Move every cache into a folder, leaving links behind so that no setting has to change."""
    to = expanded(to).resolve()
    moves = {
        home: to / name for name, home in _cache_folders().items() if home.resolve() != to / name
    }
    for home, target in moves.items():
        if to.is_relative_to(home.resolve()):
            raise InputError(to, f"this lies inside the cache at {home}")
        if target.exists():
            raise InputError(target, "this exists already: choose an empty folder")
    for home, target in moves.items():
        log.info("moving %s (%.1f MB) to %s", home, _size(home) / 1e6, target)
        _move(home, target)
    print(f"The caches are in {to}.")


def _cache_folders() -> dict[str, Path]:
    from huggingface_hub.constants import HF_HUB_CACHE

    from stylecap.store.cache import cache_root

    homes = {part: cache_root() / part for part in PARTS} | {"huggingface": Path(HF_HUB_CACHE)}
    if Path(".dvc").is_dir():
        from stylecap.damage import dvc_cache

        homes["dvc"] = dvc_cache()
    return homes


def _size(folder: Path) -> int:
    return sum(
        Path(parent, name).lstat().st_size for parent, _, names in os.walk(folder) for name in names
    )


def _move(home: Path, target: Path) -> None:
    """Deletes nothing until a whole copy is in place, so an interruption loses nothing."""
    source, scratch = home.resolve(), target.with_name(f".{target.name}.partial")
    source.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        shutil.copytree(source, scratch, symlinks=True)
    except shutil.Error as error:
        shutil.rmtree(scratch, ignore_errors=True)
        file, _, cause = error.args[0][0]
        raise InputError(file, f"cannot be copied, so {home} stays as it is ({cause})") from error
    old = source.rename(source.with_name(f".{source.name}.moved"))
    scratch.rename(target)
    home.unlink(missing_ok=True)  # a link from an earlier move
    home.symlink_to(target)
    shutil.rmtree(old)
