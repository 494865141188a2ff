"""`stylecap inspect`: the cached artifacts, in the terminal."""

import json
import logging
import os
from collections.abc import Callable, Iterable
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stylecap.console import printable
from stylecap.errors import InputError, UnavailableError
from stylecap.text.scene_graph import SceneGraph
from stylecap.ui.cli import views
from stylecap.ui.cli.caption import workspace_models

if TYPE_CHECKING:
    from stylecap.config import Params
    from stylecap.ui.inspection.artifacts import Artifacts
    from stylecap.ui.inspection.memcap import MemcapViews

log = logging.getLogger(__name__)

VOTES = Path("votes.jsonl")

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

app = typer.Typer()


@app.callback(invoke_without_command=True)
def inspect(context: typer.Context, as_json: AsJson = False) -> None:
    """Look inside the artifacts. By itself: each one's size, its stage, and whether it is stale."""
    context.obj = as_json
    if context.invoked_subcommand is None:
        from stylecap.ui.cli.workspace import artifact_status

        open_workspace()
        _show(context, artifact_status(), views.workspace, as_json)


@app.command()
def photo(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A photo's file name, or its path.")],
    as_json: AsJson = False,
) -> None:
    """A photo's tags, features, description, references and captions."""
    from stylecap.ui.inspection.photos import PhotoViews

    _show(context, PhotoViews(open_workspace()[1]).view(name), views.photo, as_json)


@app.command()
def sentence(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="Any sentence, or a caption's id.")],
    as_json: AsJson = False,
) -> None:
    """A sentence's tree, each pruning step, style words and scene graph; or its content."""
    _show(context, _memcap_views().sentence(text), views.sentence, as_json)


@app.command()
def triplet(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A training caption's id, or a photo's name.")],
    first: Annotated[bool, typer.Option("--first", help="The first epoch, not the last.")] = False,
    as_json: AsJson = False,
) -> None:
    """A triplet's neighbours in SACO's index: their scores, the positives and the negatives."""
    from stylecap.ui.inspection.saco import TripletViews

    params, artifacts = open_workspace()
    _show(context, TripletViews(artifacts, params.saco, first).view(name), views.triplet, as_json)


@app.command()
def mining(context: typer.Context, as_json: AsJson = False) -> None:
    """What SACO mined in each epoch, and how well it tells a true triplet from a wrong one."""
    from stylecap.ui.inspection.saco import read_mining

    epochs = open_workspace()[1].path("reports/saco_train/mining.json", "saco_train")
    _show(context, read_mining(epochs, epochs.with_name("probes.json")), views.mining, as_json)


@app.command()
def slot(
    context: typer.Context,
    style: Annotated[str, typer.Argument(help="One of MemCap's styles.")],
    number: Annotated[int | None, typer.Argument(help="From 0.", show_default="all")] = None,
    as_json: AsJson = False,
) -> None:
    """The phrases that lie nearest to a slot of MemCap's memory."""
    from stylecap.data.entries import style_name

    _show(context, _memcap_views().slots(style_name(style), number), views.slots, as_json)


@app.command()
def votes(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="What `stylecap browse` saved.")] = VOTES,
    as_json: AsJson = False,
) -> None:
    """The human evaluation so far, with intervals."""
    from stylecap.errors import InputError
    from stylecap.ui.inspection.votes import read_votes, summed

    if not file.is_file():
        raise InputError(file, "no votes yet: cast some in `stylecap browse`")
    _show(context, summed(read_votes(file)), views.votes, as_json)


def open_workspace() -> tuple["Params", "Artifacts"]:
    from stylecap.store.params import load_params
    from stylecap.ui.inspection.artifacts import Artifacts

    params = load_params()
    return params, Artifacts(Path(), Path(params.data.root))


def _memcap_views() -> "MemcapViews":
    from stylecap.ui.inspection.memcap import MemcapViews

    params, artifacts = open_workspace()
    return MemcapViews(artifacts, params.parser(), params.decompose)


def _show(
    context: typer.Context, view: Any, lines: Callable[[Any], Iterable[str]], as_json: bool
) -> None:
    if as_json or context.obj:
        print(json.dumps(view))
    else:
        print(*map(printable, lines(view)), sep="\n")


# `stylecap browse`: the artifacts, the models and the human evaluation, in a browser.


def browse(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="On loopback.", show_default="7860 or next")
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option(help="A model's folder, to offer beside the workspace's. May be repeated."),
    ] = None,
    votes: Annotated[Path, typer.Option(help="The file that votes are added to.")] = VOTES,
) -> None:
    """Search the photos and artifacts, caption a photo, or vote on captions, in a browser."""
    if not find_spec("gradio"):
        raise UnavailableError("`stylecap browse` needs Gradio: pip install 'stylecap[browse]'")
    params, artifacts = open_workspace()
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # which it reads as it is imported
    # Gradio calls its own server as it starts, and a proxy cannot reach that.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = ",".join(filter(None, [direct, "127.0.0.1"]))

    from stylecap.ui.app.server import serve
    from stylecap.ui.app.site import Site
    from stylecap.ui.cli.workspace import artifact_status
    from stylecap.ui.inspection.memcap import MemcapViews

    models = {str(folder): folder for folder in (*(model or ()), *workspace_models())}
    memcap = MemcapViews(artifacts, params.parser(), params.decompose)
    serve(Site(artifacts, models, votes, memcap, params.saco, artifact_status), port)


# `stylecap parse`: the scene graphs of sentences.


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
