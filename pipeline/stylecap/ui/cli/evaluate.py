"""`stylecap evaluate` and `score`: the commands that score captions from any system.

`evaluate` uses a workspace's references and judges. `score` needs only two files.
"""

import json
import logging
import shlex
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from stylecap import paths
from stylecap.console import printable
from stylecap.errors import InputError, StylecapError

if TYPE_CHECKING:
    from stylecap.config import Device, ParseSettings
    from stylecap.eval.content import GraphsOf
    from stylecap.eval.evaluate import EvaluationInputs
    from stylecap.text.scene_graph import SceneGraph

log = logging.getLogger(__name__)
Name = TypeVar("Name", bound=str)


class HeldOut(StrEnum):
    VAL = "val"
    TEST = "test"


def evaluate(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", help='Holds <style>.json, each a list of {"image_id", "caption"}.'
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(help="A folder for the scores.", show_default="DIR")
    ] = None,
    split: Annotated[
        HeldOut | None, typer.Option(help="The photos.", show_default="generate.split")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score any system's captions with this workspace's metrics and judges, for `compare`."""
    from stylecap.eval.compare import CAPTIONS, caption_files, captions_folder
    from stylecap.eval.evaluate import evaluate_folder
    from stylecap.eval.results import FILES, SCORES
    from stylecap.store.files import read_json, write_json
    from stylecap.store.params import load_params
    from stylecap.ui.cli.summary import print_scores

    params, source, out = load_params(), captions_folder(folder), out or folder
    if not folder.is_dir():
        raise InputError(folder, "not a folder: expected one that holds a <style>.json for a style")
    elsewhere = out.resolve() != folder.resolve()
    _check_free(out, elsewhere)
    artifacts = _evaluation_inputs(Path(params.data.root))
    name = split or params.generate.split
    evaluation = evaluate_folder(
        source,
        artifacts,
        params.evaluate,
        _graph_parser(params.parser(), params.device),
        "val" if name == "val" else "test",
        params.device,
    )
    scored = caption_files(source, evaluation).values()
    for file in sorted(set(source.glob("*.json")) - {*scored, *(source / f for f in FILES)}):
        log.warning("%s was not scored: the data have no style of that name", file)
    if elsewhere:
        for file in scored:
            write_json(out / CAPTIONS / file.name, read_json(file))
    evaluation.save(out)
    if as_json:
        print(json.dumps(read_json(out / SCORES)))
        return
    print_scores(printable(str(folder)), evaluation)
    log.info("\nEvery score is in %s. Next:", out / SCORES)
    log.info("  stylecap compare %s %s", shlex.quote(str(out)), paths.results("saco"))


def score(
    results: Annotated[
        Path, typer.Argument(help='JSON: [{"image_id", "caption"}] or {id: caption}.')
    ],
    references: Annotated[Path, typer.Argument(help="The same, or COCO's or Karpathy's JSON.")],
    metrics: Annotated[
        str, typer.Option(help="Separated by commas. There is also tuple_f.")
    ] = "bleu,meteor,rouge_l,cider,spice",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score captions as coco-caption does, x100. In JSON, a metric that cannot run is null."""
    from stylecap.config import ParseSettings, for_language
    from stylecap.eval.content import CONTENT_METRICS, content_statistics
    from stylecap.eval.files import read_predictions
    from stylecap.text.language import language_of, other_language

    wanted = chosen_metrics(metrics, CONTENT_METRICS)
    items = read_predictions(results, references)
    texts = [text for item in items for text in item.references]
    if other := other_language(texts):
        log.warning(
            "%s seems to be in %s: METEOR, SPICE and tuple_f cannot serve it", references, other
        )
    language = language_of(texts)
    parse = for_language(ParseSettings(backend="spacy", model=None), language)
    (per_caption,) = content_statistics(
        {"results": items}, wanted, _graph_parser(parse, "cpu")
    ).values()
    scores = per_caption.scores()
    if as_json:
        for metric, reason in per_caption.unavailable.items():
            log.warning("%s unavailable: %s", metric, reason)
        print(json.dumps({name: None if isinstance(v, str) else v for name, v in scores.items()}))
    else:
        for name, value in scores.items():
            print(f"{name:9}{value if isinstance(value, str) else format(value, '6.2f')}")


def chosen_metrics(listed: str, known: Sequence[Name]) -> list[Name]:
    """Returns the names that a `--metrics` option lists, in its order."""
    names = dict.fromkeys(name.strip().lower() for name in listed.split(","))
    by_name: dict[str, Name] = {name: name for name in known}
    if unknown := [name for name in names if name not in by_name]:
        raise StylecapError(f"--metrics: `{unknown[0]}` is not among {', '.join(known)}")
    return [by_name[name] for name in names]


def _evaluation_inputs(photos: Path) -> "EvaluationInputs":
    from stylecap.eval.evaluate import EvaluationInputs

    folders = (
        paths.PREPARED,
        paths.DESCRIPTIONS,
        paths.LANGUAGE_MODELS,
        paths.CLASSIFIERS,
        paths.JUDGE,
    )
    for folder in folders:
        if not folder.is_dir():
            cause = "scoring needs it: run `dvc repro references language_models classifiers judge`"
            raise InputError(folder, cause)
    return EvaluationInputs(photos, *folders)


def _graph_parser(settings: "ParseSettings", device: "Device") -> "GraphsOf":
    """MemCap's scene graphs, for `tuple_f`. The parser is loaded only if that metric is wanted."""

    def scene_graphs(texts: Sequence[str]) -> list["SceneGraph"]:
        from stylecap.hardware import find_device
        from stylecap.memcap.graphs.parsing import load_parser, sentence_graphs

        return sentence_graphs(load_parser(settings, str(find_device(device))), texts)

    return scene_graphs


def _check_free(out: Path, for_captions: bool) -> None:
    """Refuses to overwrite anything but an earlier evaluation that no stage made."""
    from stylecap.eval.compare import CAPTIONS
    from stylecap.eval.results import FILES, SCORES, Evaluation
    from stylecap.ui.cli.runs import output_at, workspace_of

    advice = "name another folder for the scores with --out"
    if out.exists() and not out.is_dir():
        raise InputError(out, f"this is a file: {advice}")
    with workspace_of(out.resolve()) as repo:
        if repo and output_at(repo, str(out.resolve() / SCORES)):
            raise InputError(out, f"a stage of the pipeline writes here: {advice}")
    names = [*FILES, CAPTIONS] if for_captions else FILES
    if taken := [out / name for name in names if (out / name).exists()]:
        try:
            Evaluation.load(out)
        except InputError as error:
            raise InputError(taken[0], f"it would be overwritten: {advice}") from error
