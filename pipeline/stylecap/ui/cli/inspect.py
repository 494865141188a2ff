"""`stylecap inspect` and `browse`: the cached artifacts, in the terminal and in a browser."""

import json
import os
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stylecap import paths
from stylecap.console import printable
from stylecap.errors import InputError, UnavailableError
from stylecap.ui.cli import inspect_text
from stylecap.ui.cli.caption import workspace_models

if TYPE_CHECKING:
    from stylecap.config import Params
    from stylecap.ui.inspection.artifacts import ArtifactReader
    from stylecap.ui.inspection.memcap import MemcapViews


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

app = typer.Typer()


@app.callback(invoke_without_command=True)
def inspect(context: typer.Context, as_json: AsJson = False) -> None:
    """Look inside the artifacts. By itself: each one's size, its stage, and whether it is stale."""
    context.obj = as_json
    if context.invoked_subcommand is None:
        from stylecap.store.params import load_params
        from stylecap.ui.cli.status import artifact_status

        load_params()  # its errors are clearer than DVC's
        _show(context, artifact_status(), inspect_text.workspace, as_json)


@app.command()
def photo(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A photo's file name, or its path.")],
    as_json: AsJson = False,
) -> None:
    """A photo's tags, features, description, references and captions."""
    from stylecap.ui.inspection.photos import PhotoViews

    _show(context, PhotoViews(open_workspace()[1]).view(name), inspect_text.photo, as_json)


@app.command()
def sentence(
    context: typer.Context,
    text: Annotated[str, typer.Argument(help="Any sentence, or a caption's id.")],
    as_json: AsJson = False,
) -> None:
    """A sentence's tree, each pruning step, style words and scene graph; or its content."""
    _show(context, _memcap_views().sentence(text), inspect_text.sentence, as_json)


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
    _show(
        context,
        TripletViews(artifacts, params.saco, first).view(name),
        inspect_text.triplet,
        as_json,
    )


@app.command()
def mining(context: typer.Context, as_json: AsJson = False) -> None:
    """What SACO mined in each epoch, and how well it tells a true triplet from a wrong one."""
    from stylecap.ui.report.mining import read_mining

    epochs = open_workspace()[1].path(paths.MINING, "saco_train")
    _show(context, read_mining(epochs, paths.PROBES), inspect_text.mining, as_json)


@app.command()
def slot(
    context: typer.Context,
    style: Annotated[str, typer.Argument(help="One of MemCap's styles.")],
    number: Annotated[int | None, typer.Argument(help="From 0.", show_default="all")] = None,
    as_json: AsJson = False,
) -> None:
    """The phrases that lie nearest to a slot of MemCap's memory."""
    from stylecap.data.entries import style_name

    _show(context, _memcap_views().slots(style_name(style), number), inspect_text.slots, as_json)


@app.command()
def votes(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="What `stylecap browse` saved.")] = paths.VOTES,
    as_json: AsJson = False,
) -> None:
    """The human evaluation so far, with intervals."""
    from stylecap.ui.inspection.votes import read_votes, summed

    if not file.is_file():
        raise InputError(file, "no votes yet: cast some in `stylecap browse`")
    _show(context, summed(read_votes(file)), inspect_text.votes, as_json)


def browse(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="On loopback.", show_default="7860 or next")
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option(help="A model's folder, to offer beside the workspace's. May be repeated."),
    ] = None,
    votes: Annotated[Path, typer.Option(help="The file that votes are added to.")] = paths.VOTES,
) -> None:
    """Search the photos and artifacts, caption a photo, or vote on captions, in a browser."""
    if not find_spec("gradio"):
        raise UnavailableError("`stylecap browse` needs Gradio: pip install 'stylecap[browse]'")
    params, artifacts = open_workspace()
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # Gradio reads this as it is imported
    # Gradio calls its own server as it starts, and a proxy cannot reach that.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    os.environ["no_proxy"] = ",".join(filter(None, [direct, "127.0.0.1"]))

    from stylecap.ui.app.context import AppContext
    from stylecap.ui.app.server import serve
    from stylecap.ui.cli.status import artifact_status
    from stylecap.ui.inspection.memcap import MemcapViews

    models = {str(folder): folder for folder in (*(model or ()), *workspace_models())}
    memcap = MemcapViews(artifacts, params.parser(), params.decompose)
    serve(AppContext(artifacts, models, votes, memcap, params.saco, artifact_status), port)


def open_workspace() -> tuple["Params", "ArtifactReader"]:
    from stylecap.store.params import load_params
    from stylecap.ui.inspection.artifacts import ArtifactReader

    params = load_params()
    return params, ArtifactReader(Path(), Path(params.data.root))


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
