"""`stylecap caption`, `restyle` and `export`: the commands that use a trained model or a voice."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stylecap.console import csv_line, printable
from stylecap.errors import InputError, StylecapError
from stylecap.memcap.voice.pairs import bundled_names
from stylecap.paths import MODELS

if TYPE_CHECKING:
    from stylecap.captioner.captioner import Captioned, Captioner

log = logging.getLogger(__name__)


METHODS = ("saco", "memcap", "baselines/*")

COLUMNS = ("path", "style", "caption")


# The options that these commands share.
Model = Annotated[
    Path | None,
    typer.Option(help="A model's folder, or its Hub id.", show_default="the workspace's first"),
]
Voice = Annotated[
    str | None,
    typer.Option(
        metavar="NAME_OR_FILE",
        help=f"A file of lines, prose or subtitles, or one of: {', '.join(bundled_names())}.",
    ),
]
Style = Annotated[
    list[str] | None, typer.Option(help="A style; repeat it for several.", show_default="all")
]
MaxWords = Annotated[int | None, typer.Option(min=1, help="Write a whole caption within this.")]
Block = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Words that must never appear, one a line.")
]
AllowOffensive = Annotated[
    bool, typer.Option("--allow-offensive", help="Switch the filter of offensive words off.")
]


def caption(
    paths: Annotated[list[Path], typer.Argument(help="Photos, clips, or folders of them.")],
    style: Style = None,
    model: Model = None,
    count: Annotated[int, typer.Option(help="Different captions for each photo and style.")] = 1,
    seed: Annotated[int, typer.Option(help="Decides the captions after the first.")] = 0,
    region: Annotated[
        str | None,
        typer.Option(metavar="LEFT,TOP,RIGHT,BOTTOM", help="Caption only this part, in pixels."),
    ] = None,
    strength: Annotated[
        float | None,
        typer.Option(help="Of the style: -1 is plain, 0 as trained.", show_default="the model's"),
    ] = None,
    length_penalty: Annotated[
        float | None,
        typer.Option(help="Higher makes beam search write more.", show_default="the model's"),
    ] = None,
    batch_size: Annotated[int, typer.Option(help="Photos that are read at once.")] = 8,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    voice: Voice = None,
    max_words: MaxWords = None,
    block: Block = None,
    allow_offensive: AllowOffensive = False,
) -> None:
    """Caption photos or clips in a style or a voice. A bad one is reported, and the rest go on."""
    if as_json and as_csv:
        raise StylecapError("give --json or --csv, not both")
    box, styles = _region(region), style or ["all"]

    from stylecap.captioner.options import (
        blocked_words,
        check_batch_size,
        check_count,
        with_changes,
    )
    from stylecap.captioner.photos import checked_region, each_photo
    from stylecap.config import GREEDY
    from stylecap.progress import track

    check_count(count)
    check_batch_size(batch_size)
    with_changes(GREEDY, strength=strength, length_penalty=length_penalty)
    if box is not None:
        checked_region(box)
    if not any(map(os.path.exists, paths)):
        raise InputError(paths[0], "no such file or folder")
    files, blocked, failed = list(each_photo(paths)), blocked_words(block), list["Captioned"]()
    results = open_captioner(model, voice, styles, length_penalty).stream(
        files,
        styles,
        count=count,
        seed=seed,
        region=box,
        strength=strength,
        batch_size=batch_size,
        max_words=max_words,
        block=blocked,
        allow_offensive=allow_offensive,
    )
    rows = _rows(track(results, "captioning", "photos", len(files)), failed)
    if as_json:
        print(json.dumps([dict(zip(COLUMNS, row, strict=True)) for row in rows]))
    elif as_csv:
        print(csv_line(COLUMNS))
        for row in rows:
            print(csv_line(row), flush=True)
    else:
        named = len(styles) > 1 or (styles == ["all"] and not voice)
        for path, name, text in rows:
            print(*map(printable, (path, *[name] * named, text)), sep="\t", flush=True)
    if failed:
        raise typer.Exit(1)


def restyle(
    file: Annotated[Path, typer.Argument(help="Plain sentences, or prose; - is standard input.")],
    voice: Voice = None,
    model: Model = None,
    style: Style = None,
    count: Annotated[int, typer.Option(help="Different wordings of each sentence.")] = 1,
    seed: Annotated[int, typer.Option(help="Decides the wordings after the first.")] = 0,
    max_words: MaxWords = None,
    block: Block = None,
    allow_offensive: AllowOffensive = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Put plain sentences into a voice, or into a style of a MemCap model."""
    from stylecap.captioner.options import blocked_words, check_count
    from stylecap.data.text_files import read_argument
    from stylecap.data.voices import examples_of
    from stylecap.progress import track
    from stylecap.text.words import why_too_long

    check_count(count)
    file, given = read_argument(file)
    examples = examples_of(given, file)
    for place, sentence in examples.kept:
        if excess := why_too_long(sentence):
            raise InputError(file, f"a sentence has {excess}", place=place)
    for warning in examples.warnings():
        log.warning("%s: %s", file, warning)
    sentences = [sentence for _, sentence in examples.kept]
    blocked = blocked_words(block)
    captioner = open_captioner(model, voice, style or [], photos=False)
    results = captioner.stream_text(
        sentences,
        style or None,
        count=count,
        seed=seed,
        max_words=max_words,
        block=blocked,
        allow_offensive=allow_offensive,
    )
    rows, failed = [], False
    for found in track(results, "restyling", "sentences", len(sentences)):
        if found.error:
            log.warning("%s", found.error)
            failed = True
        for name, texts in found.captions.items():
            rows += [{"plain": found.photo, "style": name, "text": text} for text in texts]
            for text in [] if as_json else texts or [""]:  # so that lines in and out stay in step
                named = [name] * (len(found.captions) > 1)
                print(*map(printable, (*named, text)), sep="\t", flush=True)
    if as_json:
        print(json.dumps(rows))
    if failed:
        raise typer.Exit(1)


def export(out: Annotated[Path, typer.Argument(help="A new folder.")], model: Model = None) -> None:
    """Write a model, with its image network, as one folder that works offline anywhere."""
    from stylecap.captioner.options import check_destination

    model = model or model_for([])
    check_model(model, [])
    check_destination(out)

    from stylecap.captioner.captioner import Captioner

    Captioner.load(str(model), "cpu").export(out)
    print(printable(f"Exported {model} to {out}. Its README.md gives each part's licence."))


def open_captioner(
    model: Path | None,
    voice: str | None,
    styles: Sequence[str],
    length_penalty: float | None = None,
    photos: bool = True,
) -> "Captioner":
    """Checks the model or the voice, and loads it. Given neither, it takes one of the workspace's.

    Without `photos` that one must be MemCap's, since no other restyles text.
    """
    if model and voice:
        raise StylecapError("give --model or --voice, not both")
    if voice is None and model is None:
        model = model_for(styles, METHODS if photos else ["memcap"])
    if model:
        check_model(model, styles)
    elif voice:
        _check_voice(voice, styles)

    from stylecap.captioner.captioner import Captioner
    from stylecap.hardware import keep_freed_memory

    keep_freed_memory()
    if voice is None:
        return Captioner.load(str(model), length_penalty=length_penalty)
    return Captioner.from_voice(voice, length_penalty=length_penalty)


def check_model(model: Path, styles: Sequence[str]) -> None:
    """Refuses a bad folder or style before torch is imported. A Hub model is checked later."""
    from stylecap.captioner.folder import check_files
    from stylecap.captioner.options import known_styles
    from stylecap.store.models import opening, read_config

    if model.parent.exists():
        with opening(model):
            check_files(model)
            known_styles(styles, read_config(model)["styles"])


def _check_voice(voice: str, styles: Sequence[str]) -> None:
    from stylecap.captioner.options import bundled_voice, known_styles, voice_file_style

    if "\n" not in voice:  # a voice with a line break is its own example lines
        known_styles(styles, [bundled_voice(voice) or voice_file_style(Path(voice))])


def workspace_models(names: Sequence[str] = METHODS) -> list[Path]:
    folders = [folder for name in names for folder in sorted(MODELS.glob(name))]
    return [folder for folder in folders if (folder / "config.json").is_file()]


def model_for(styles: Sequence[str], names: Sequence[str] = METHODS) -> Path:
    """Returns the first model that knows the styles, or else the first, which will refuse them."""
    from stylecap.data.entries import style_name
    from stylecap.store.models import read_config

    if not (folders := workspace_models(names)):
        raise StylecapError(
            "there is no trained model here: run `dvc repro`, or give --model or --voice"
        )
    wanted = set(map(style_name, styles)) - {"all"}
    return next((f for f in folders if wanted <= set(read_config(f)["styles"])), folders[0])


def _region(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(edge) for edge in text.split(",")]
    except ValueError:
        raise StylecapError(f"--region takes four numbers, such as 0,0,640,480: {text}") from None


def _rows(results: Iterable["Captioned"], failed: list["Captioned"]) -> Iterator[Sequence[str]]:
    """Yields a row for each caption, and adds the photos that gave an error to `failed`."""
    for found in results:
        if found.error:
            log.warning("%s", found.error)
            failed.append(found)
        for style, texts in found.captions.items():
            yield from ((str(found.photo), style, text) for text in texts)
