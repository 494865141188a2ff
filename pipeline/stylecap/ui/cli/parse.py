"""`stylecap parse`: the scene graphs of sentences."""

import json
import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from stylecap.console import printable
from stylecap.errors import InputError
from stylecap.text.scene_graph import SceneGraph

log = logging.getLogger(__name__)


class Backend(StrEnum):
    SPACY = "spacy"
    STANZA = "stanza"


def parse(
    file: Annotated[Path, typer.Argument(help="Sentences, one a line. `-` reads standard input.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    backend: Annotated[Backend, typer.Option(help="The dependency parser.")] = Backend.SPACY,
    model: Annotated[
        str | None,
        typer.Option(
            help="A folder, a spaCy model's name or a stanza language code.",
            show_default="that of the text's language",
        ),
    ] = None,
) -> None:
    """Show each sentence's scene graph: its objects, their attributes and their relations."""
    from stylecap.config import ParseSettings, for_language
    from stylecap.memcap.graphs.parsing import load_parser, sentence_graphs
    from stylecap.text.language import language_of, other_language

    texts = _read_lines(file)
    if not model and (language := other_language(texts)):
        log.warning("the text seems to be in %s, and the parser is for English", language)
    settings = for_language(ParseSettings(backend=backend.value, model=model), language_of(texts))
    pairs = list(zip(texts, sentence_graphs(load_parser(settings), texts), strict=True))
    if as_json:
        typer.echo(json.dumps([{"text": text, **graph.named()} for text, graph in pairs]))
    elif pairs:
        typer.echo("\n\n".join(_describe(text, graph) for text, graph in pairs))


def _read_lines(file: Path) -> list[str]:
    from stylecap.data.text_files import read_argument
    from stylecap.text.words import why_too_long

    name, text = read_argument(file)
    lines = text.split("\n")  # str.splitlines also breaks at form feeds and U+2028
    for number, line in enumerate(lines, start=1):
        if excess := why_too_long(line):
            cause = f"the sentence has {excess}: give one a line"
            raise InputError(name, cause, place=f"line {number}")
    return lines if lines[-1] else lines[:-1]


def _describe(text: str, graph: SceneGraph) -> str:
    named = graph.named()
    rows = {
        "objects": named["objects"],
        "attributes": [f"{owner}: {quality}" for owner, quality in named["attributes"]],
        "relations": [" -> ".join(relation) for relation in named["relations"]],
    }
    lines = [f"  {kind:<11} {', '.join(items)}" for kind, items in rows.items() if items]
    return "\n".join([printable(text), *(lines or ["  (empty graph)"])])
