"""`stylecap fetch`: downloads a published data set, or the pretrained models."""

import json
import logging
import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_data_path

from stylecap.data.downloads.catalogue import RELEASES
from stylecap.errors import StylecapError
from stylecap.store.files import expanded

log = logging.getLogger(__name__)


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


def fetch_models() -> None:
    """Loads each model that params.yaml needs, so that its library caches it.

    It loads them on the CPU whatever `device` says, so that it works on a cluster's login node.
    """
    from stylecap.store.params import load_params

    params = load_params()

    import torch

    from stylecap.compat import load_text_tower
    from stylecap.eval.judges import BertJudge, Relevance, Sense
    from stylecap.lm.pretrained import Base
    from stylecap.memcap.graphs.parsing import load_parser
    from stylecap.memcap.voice.model import Checker, Embedder
    from stylecap.vision.backbone import Backbone
    from stylecap.vision.describer import Describer
    from stylecap.vision.objects import load_detector

    def language_model(key: str, name: str) -> object:
        return Base(name, key=key).tokens(), Base(name, key=key).network("auto")

    cpu = torch.device("cpu")
    loaders: dict[str, Callable[[str], object]] = {
        "features.backbone": lambda _: Backbone(params.features, cpu),
        "objects.model": lambda _: load_detector(params.objects, cpu),
        "describe.model": lambda _: Describer(params.describe, cpu),
        "decompose.model": partial(language_model, "decompose.model"),
        "memcap.writer.model": partial(language_model, "memcap.writer.model"),
        "memcap.writer.embedder": lambda name: Embedder(name, cpu),
        "memcap.writer.checker": lambda name: Checker(name, cpu),
        "saco.network.pretrained": partial(language_model, "saco.network.pretrained"),
        "saco.network.word_prior": load_text_tower,
        "parse.model": lambda _: load_parser(params.parser()),
        "judge.model": lambda name: BertJudge.pretrained(name, styles=["one", "another"]),
        "evaluate.relevance_model": lambda name: Relevance(name, {}, "cpu"),
        "evaluate.sense_model": lambda name: Sense(name, "cpu"),
    }
    for key, name in params.pretrained_models().items():
        log.info("%s: %s", key, name)
        loaders[key](name)
    print("The models are in the caches: `dvc repro` now needs no network.")


def _ask(question: str) -> bool:
    """With nobody at a terminal, the answer is no."""
    return _has_terminal() and typer.confirm(question, err=True)


def _has_terminal() -> bool:
    return sys.stdin.isatty()
