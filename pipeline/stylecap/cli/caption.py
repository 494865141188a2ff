"""`stylecap caption`: captions photos with a trained model."""

import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stylecap.errors import InputError, StylecapError

if TYPE_CHECKING:
    from PIL.Image import Image

MODELS = ("saco", "memcap", "baselines/*")

log = logging.getLogger(__name__)


def caption(
    paths: Annotated[list[Path], typer.Argument(help="Photos, or folders of photos.")],
    style: Annotated[str, typer.Option(help="One of the styles that the model was trained on.")],
    model: Annotated[
        Path | None,
        typer.Option(help="A model's folder.", show_default="the first with that style"),
    ] = None,
    length_penalty: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=10,
            help="Higher gives longer captions, which hold more of the style.",
            show_default="8 for MemCap, else 1.5",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Caption photos in a style. A bad photo is reported, and the rest are still captioned."""
    from stylecap.captioner.captioner import Captioner
    from stylecap.progress import track

    model = model or _model_for(style)
    files = [file for path in paths for file in _photos_at(path)]
    readable: list[Path] = []
    images = _opened(track(files, "captioning", "photos"), readable)
    captions = Captioner.load(model, length_penalty=length_penalty).caption(images, style)
    pairs = list(zip(map(str, readable), captions, strict=True))
    if as_json:
        print(json.dumps([{"path": path, "style": style, "caption": text} for path, text in pairs]))
    else:
        for path, text in pairs:
            print(f"{path}\t{text}")
    if len(readable) < len(files):
        raise typer.Exit(1)


def _model_for(style: str) -> Path:
    """The workspace's first model that knows the style, or else its first, which will say so."""
    from stylecap.datasets.entries import style_name
    from stylecap.store.models import read_config

    folders = [folder for name in MODELS for folder in sorted(Path("models").glob(name))]
    if not folders:
        raise StylecapError("there is no trained model here: run `dvc repro`, or give --model")
    knowing = (folder for folder in folders if style_name(style) in read_config(folder)["styles"])
    return next(knowing, folders[0])


def _photos_at(path: Path) -> list[Path]:
    from stylecap.datasets.tree import PHOTO_SUFFIXES

    if not path.is_dir():
        return [path]
    files = (file for file in path.rglob("*") if not file.name.startswith("."))
    if photos := sorted(file for file in files if file.suffix.lower() in PHOTO_SUFFIXES):
        return photos
    raise InputError(path, "this folder holds no photos")


def _opened(files: Iterable[Path], readable: list[Path]) -> Iterator["Image"]:
    """Yields the photos that open, and notes their paths in `readable`."""
    from stylecap.store.photos import decode_photo, read_photo_bytes

    for file in files:
        try:
            image = decode_photo(read_photo_bytes(file), file)
        except InputError as error:
            log.warning("%s", error)
        else:
            readable.append(file)
            yield image
