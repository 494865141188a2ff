"""`stylecap fetch`: a published data set, or the pretrained models."""

import json
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_data_path

from stylecap.data.downloads.catalogue import RELEASES
from stylecap.errors import StylecapError
from stylecap.store.files import expanded

CHOICES = f"{', '.join(RELEASES)} or models"


def fetch(
    what: Annotated[str, typer.Argument(help=f"{CHOICES}.")],
    to: Annotated[
        Path | None,
        typer.Option(
            help="Each data set gets a folder in this one.",
            file_okay=False,
            show_default="stylecap/datasets in your user data folder",
        ),
    ] = None,
    confirm_yfcc: Annotated[
        bool,
        typer.Option(
            "--confirm-yfcc",
            help="State that you have the right to use YFCC100M, for personality_captions' photos.",
        ),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Download a published data set, or every pretrained model that params.yaml needs."""
    name = what.lower().replace("-", "_")
    if name == "models":
        if to or as_json:
            raise StylecapError("--to and --json are for data sets: models go to the caches")
        from stylecap.ui.cli.fetch_models import fetch_models

        fetch_models()
        return
    if name not in RELEASES:
        raise StylecapError(f"cannot fetch `{what}`: choose {CHOICES}")

    from stylecap.data.downloads.fetch import fetch_dataset

    root = expanded(to or user_data_path("stylecap") / "datasets").resolve()
    fetched = fetch_dataset(name, root, lambda question: confirm_yfcc or _ask(question))
    use = shlex.join(["stylecap", "use", name, "cpu", "--data", str(root)])
    if as_json:
        where = {"data": str(root), "folders": [str(folder) for folder in fetched.folders]}
        typer.echo(json.dumps(where | {"gone_photos": fetched.gone_photos, "next": use}))
    else:
        typer.echo("Ready. To train on it:", err=True)
        typer.echo(use)


def _ask(question: str) -> bool:
    """With nobody at a terminal, the answer is no."""
    return _has_terminal() and typer.confirm(question, err=True)


def _has_terminal() -> bool:
    return sys.stdin.isatty()
