"""Import paths of earlier releases, which a user's own losses and scripts may still name.

Python asks this finder last, so it answers only for a module that no longer exists.
"""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "baselines.network": "baselines.model",
    "cli.main": "ui.cli.main",
    "cli.overlay": "ui.cli.overlay",
    "cli.params": "store.params",
    "decoding.packing": "packing",
    "decoding.ranking": "compat.ranker",
    "decoding.writer": "decode.writer",
    "inspection.votes": "ui.inspection.votes",
    "judges.bert": "eval.judges",
    "memcap.network": "memcap.model",
    "metrics.evaluation": "eval.results",
    "report.parts": "ui.report.parts",
    "retrieval.object_index": "saco.index",
    "saco.cursor": "lm.gpt2",
    "saco.gpt2": "lm.gpt2",
    "saco.network": "saco.model",
    "saco.passes": "saco.outputs",
    "store.descriptions": "store.manifest",
    "store.results": "store.manifest",
    "text.decompose": "memcap.decompose",
    "text.graphs.graph": "text.scene_graph",
    "text.language_models": "text.ngrams",
    "text.parsing": "memcap.graphs.parsing",
    "text.trees": "memcap.graphs.trees",
    "training.likelihood": "lm.decoder",
    "updown.visuals": "baselines.updown",
    "vision.settings": "config",
}
RENAMED = {
    "whole": "grid_features",
    "Seen": "ImageFeatures",
    "Visuals": "FeatureReader",
    "Merits": "CandidateScores",
    "Forced": "TeacherForced",
    "Gpt2Cursor": "Gpt2DecodingState",
    "force": "teacher_forcing",
}


class MovedModules:
    """An import hook (see `importlib.abc`) whose modules hand every name on to the new one."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        is_package = any(moved.startswith(f"{old}.") for moved in MOVED)
        if package != "stylecap" or not (is_package or old in MOVED):
            return None
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if place := MOVED.get(module.__name__.partition(".")[2]):
            new = import_module(f"stylecap.{place}")

            def forwarded(name: str) -> Any:
                return getattr(new, RENAMED.get(name, name))

            vars(module)["__getattr__"] = forwarded
