"""`stylecap init`: a workspace like a fresh clone, from the installed package."""

import shlex
import shutil
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Annotated

import typer

from stylecap import __version__
from stylecap.console import printable
from stylecap.errors import InputError, UnavailableError

PACKAGE = Path(__file__).parents[2]
TEMPLATE = "_workspace"  # where a wheel holds the project's other files
LEFT_OUT = shutil.ignore_patterns("__pycache__", TEMPLATE)


def init(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Make a workspace: the pipeline, its settings and its code, under git and DVC."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(folder, "something is already there: name a new or empty folder")
    if not shutil.which("git"):
        raise UnavailableError("a workspace needs git, which DVC builds on: install it")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        _copy_project(Path(scratch))
        _commit(Path(scratch))
        for entry in list(Path(scratch).iterdir()):
            entry.rename(folder / entry.name)
    place = printable(shlex.quote(str(folder)))
    print(f"Made a workspace in {place}. Next:\n  cd {place}\n  dvc repro")


def _copy_project(out: Path) -> None:
    """Copies the files that pyproject.toml packs, from the wheel or from a checkout."""
    root = PACKAGE / TEMPLATE if (PACKAGE / TEMPLATE).is_dir() else PACKAGE.parents[1]
    project = tomllib.loads((root / "pyproject.toml").read_text(encoding="utf-8"))
    shutil.copytree(PACKAGE, out / "pipeline/stylecap", ignore=LEFT_OUT)
    for name in project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]:
        if (root / name).is_dir():
            shutil.copytree(root / name, out / name, ignore=LEFT_OUT)
        else:
            (out / name).parent.mkdir(exist_ok=True)
            shutil.copy(root / name, out / name)


def _commit(folder: Path) -> None:
    """Makes the commit that DVC's experiments need, as stylecap, since git may know no user."""
    settings = ["user.name=stylecap", "user.email=stylecap@localhost", "commit.gpgsign=false"]
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    message = f"Start from stylecap {__version__}"
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-q", "-m", message]):
        done = subprocess.run([*git, *words], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise InputError(folder.parent, f"`git {words[0]}` failed: {done.stderr.strip()}")
