"""Which trained model a command uses when it is given none."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from stylecap.errors import StylecapError

MODELS = ("saco", "memcap", "baselines/*")

Model = Annotated[
    Path | None, typer.Option(help="A model's folder.", show_default="the workspace's first")
]


def workspace_models() -> list[Path]:
    folders = [folder for name in MODELS for folder in sorted(Path("models").glob(name))]
    return [folder for folder in folders if (folder / "config.json").is_file()]


def model_for(styles: Sequence[str]) -> Path:
    """The workspace's first model that knows the styles, or else its first, which will say so."""
    from stylecap.datasets.entries import style_name
    from stylecap.store.models import read_config

    if not (folders := workspace_models()):
        raise StylecapError("there is no trained model here: run `dvc repro`, or give --model")
    wanted = set(map(style_name, styles)) - {"all"}
    return next((f for f in folders if wanted <= set(read_config(f)["styles"])), folders[0])
