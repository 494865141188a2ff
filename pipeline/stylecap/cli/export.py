"""`stylecap export`: a model as one folder that works offline."""

from pathlib import Path
from typing import Annotated

import typer

from stylecap.cli.choose_model import Model, model_for
from stylecap.cli.console import printable


def export(out: Annotated[Path, typer.Argument(help="A new folder.")], model: Model = None) -> None:
    """Write a model, with its image network, as one folder that works offline anywhere."""
    model = model or model_for([])

    from stylecap.captioner.captioner import Captioner

    Captioner.load(str(model), "cpu").export(out)
    print(printable(f"Exported {model} to {out}. Its README.md gives each part's licence."))
