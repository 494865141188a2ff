"""One run of a study: the pipeline's own stages, in a folder that links to a workspace's files.

The stages run in this process, since DVC and fresh imports would take as long as a small model's
training does.
"""

import os
import shutil
import time
from collections.abc import Collection, Mapping
from contextlib import chdir
from importlib import import_module
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from stylecap import paths
from stylecap.config import Params
from stylecap.errors import StylecapError
from stylecap.eval.results import Evaluation
from stylecap.eval.statistics import CaptionStatistics, averaged
from stylecap.memcap.model import Memcap
from stylecap.memcap.sentences import TrainingText
from stylecap.memcap.train import mean_memory
from stylecap.saco.model import Saco
from stylecap.saco.probes import probe, probed_triplets
from stylecap.store.files import write_json, write_text
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL, POOLED, read_captions, read_results
from stylecap.store.params import load_params
from stylecap.ui.cli.overlay import ParamsFile

STAGES = {
    "saco": "index saco_train saco_finetune pack_saco generate_saco evaluate_saco",
    "memcap": "decompose scene_graphs memcap_pretrain memcap_train memcap_finetune pack_memcap "
    "generate_memcap evaluate_memcap",
    "updown": "baseline_train baseline_finetune pack_baseline generate_baseline evaluate_baseline",
}
SUMS, DONE = "sums.npz", "run.json"


def run(
    start: Path,
    folder: Path,
    method: str,
    params_file: str,
    kept: Collection[str] = (),
    averaged_memory: bool = False,
) -> None:
    """Goes on from `start`, a workspace or another run, whose `kept` stages are not run again."""
    shutil.rmtree(folder, ignore_errors=True)
    for name in (paths.DATA, paths.MODELS, paths.REPORTS):
        shutil.copytree(start / name, folder / name, copy_function=os.link)
    shutil.copy(start / paths.GRAPH, folder)
    write_text(folder / paths.PARAMS, params_file)

    began, stages = time.process_time(), STAGES[method].split()
    with chdir(folder):
        params = load_params()
        if averaged_memory:
            _average_memory(paths.weights("memcap", "finetune"))
        if "memcap_pretrain" in kept:
            _change_memory(paths.weights("memcap", "pretrain"), params)
        for stage in (stage for stage in stages if stage not in kept):
            _run_stage(stage, method, params)
        np.savez_compressed(SUMS, allow_pickle=False, **_sums(method, params))
        about = {"minutes": (time.process_time() - began) / 60}
        about["endings"] = float(_evaluation(method).scores[POOLED]["endings"])
        write_json(Path(DONE), {name: round(value, 2) for name, value in about.items()})


def with_settings(params: Path, settings: Mapping[str, Any]) -> str:
    """The text of a params file, with settings that are named by dotted keys."""
    file = ParamsFile(params)
    for key, value in settings.items():
        for name in reversed(key.split(".")):
            value = {name: value}
        file.overlay(value)
    return file.text()


def _run_stage(name: str, item: str, params: Params) -> None:
    stage = YAML(typ="safe", pure=True).load(paths.GRAPH)["stages"][name]["do"]
    for entry in (entry for kind in ("outs", "metrics", "plots") for entry in stage.get(kind, [])):
        out = Path((entry if isinstance(entry, str) else min(entry)).replace("${item}", item))
        if out.is_dir():
            shutil.rmtree(out)
        out.unlink(missing_ok=True)
    _, _, module, *arguments = stage["cmd"].replace("${item}", item).split()
    script = import_module(module)
    function = script.main if hasattr(script, "main") else getattr(script, arguments.pop(0))
    function(params, *arguments)


def _change_memory(model: Path, params: Params) -> None:
    """Pre-training never reads the memory, so one run of it serves each setting of the memory."""
    network = Memcap.load(model)
    if network.styles != params.memcap.styles:
        raise StylecapError(f"pre-train the workspace with memcap.styles={params.memcap.styles}")
    network.settings = network.settings.model_copy(update={"memory": params.memcap.memory})
    network.save(model)


def _average_memory(model: Path) -> None:
    network = Memcap.load(model)
    corpus = TrainingText.read(paths.DECOMPOSED, paths.CAPTION_GRAPHS)
    with mean_memory(network, corpus.training(network.styles)):
        network.save(model)


def _sums(method: str, params: Params) -> dict[str, Any]:
    """Each measure's statistics, summed for each photo: [photos, columns]."""
    tally = _evaluation(method).per_caption[POOLED]
    sums: dict[str, Any] = {str(metric): rows for metric, rows in tally.by_photo().items()}
    written = read_results(paths.generated(method)).values()
    styled = [[text for style, text in own.items() if style != FACTUAL] for own in written]
    if alike := [any(a == b for a, b in combinations(own, 2)) for own in styled if own[1:]]:
        sums["same_sentence"] = averaged(np.array(alike))
    if method == "saco":
        network, split = Saco.load(paths.model("saco")), params.generate.split
        captions = read_captions(paths.CAPTIONS)
        triplets = probed_triplets(captions, network.styles, split, 3 * params.training.val_size)
        photos = [str(triplet.image) for triplet in triplets]
        for name, each in probe(network, triplets, Grids(paths.GRIDS)).items():
            (sums[name],) = CaptionStatistics(photos, {"cls": averaged(each)}).by_photo().values()
    return sums


def _evaluation(method: str) -> Evaluation:
    return Evaluation.load(paths.results(method))
