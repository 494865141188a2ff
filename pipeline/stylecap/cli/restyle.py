"""`stylecap restyle`: puts plain sentences into a voice."""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from stylecap.cli.choose_model import (
    AllowOffensive,
    Block,
    MaxWords,
    Model,
    Style,
    Voice,
    open_captioner,
)
from stylecap.cli.console import printable

log = logging.getLogger(__name__)


def restyle(
    file: Annotated[Path, typer.Argument(help="Plain sentences, one a line; - is standard input.")],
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
    from stylecap.captioner.captioner import blocked_words
    from stylecap.datasets.charsets import decode_text, read_text
    from stylecap.progress import track

    given = decode_text(sys.stdin.buffer.read(), "<stdin>") if str(file) == "-" else read_text(file)
    sentences = [line.strip() for line in given.splitlines() if line.strip()]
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
