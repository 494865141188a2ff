"""Every path of a workspace, relative to its root.

The stages and the commands take their paths from here and hand them to the library. dvc.yaml names
the same paths, and tests/test_graph.py holds it to them.
"""

from pathlib import Path
from typing import Literal

PARAMS, GRAPH, LOCK = Path("params.yaml"), Path("dvc.yaml"), Path("dvc.lock")
DATA, MODELS, REPORTS = Path("data"), Path("models"), Path("reports")

# The data set, and what is computed once from its photos.
DEMO = DATA / "demo"
PREPARED = DATA / "prepared"
PHOTOS = PREPARED / "images.jsonl"
CAPTIONS = PREPARED / "captions.jsonl"
REFERENCES = DATA / "references"
FEATURES = DATA / "features"
GRIDS = FEATURES / "grid.h5"
OBJECTS = DATA / "objects"
DETECTIONS = OBJECTS / "objects.h5"
DESCRIPTIONS = DATA / "descriptions"

# The models that measure a caption's style and fluency.
LANGUAGE_MODELS = DATA / "lm"
CLASSIFIERS = MODELS / "classifiers"
CLASSIFIER_METRICS = REPORTS / "classifiers" / "metrics.json"
JUDGE = MODELS / "judge"
JUDGE_CURVES = REPORTS / "judge"

# SACO's retrieval, and what its training records of it.
OBJECT_INDEX = DATA / "index" / "objects.faiss"
INDEX_ROWS = DATA / "index" / "rows.json"
LAST_INDEX = DATA / "index" / "last.faiss"
MINING = REPORTS / "saco_train" / "mining.json"
MINED_EXAMPLES = REPORTS / "saco_train" / "examples.json"
PROBES = REPORTS / "saco_train" / "probes.json"

# MemCap's text, and the Up-Down that describes its photos.
PAIRS = DATA / "pairs" / "pairs.jsonl"
PARSES = DATA / "parses" / "captions.conllu"
DECOMPOSED = DATA / "decomposed" / "captions.jsonl"
CAPTION_GRAPHS = DATA / "graphs" / "captions.jsonl"
IMAGE_GRAPHS = DATA / "graphs" / "images.jsonl"
UPDOWN = MODELS / "updown"
UPDOWN_CURVES = REPORTS / "updown"
UNSTYLED = REPORTS / "unstyled" / "captions"
RECALLED = REPORTS / "memcap" / "recalled.jsonl"

REPORT_PARTS = REPORTS / "parts"
REPORT = REPORTS / "index.html"
VOTES = Path("votes.jsonl")  # the human evaluation, which `stylecap browse` adds to

# Below, a `method` is "saco", "memcap" or the name of a baseline, such as "showtell".
_PAPERS = ("saco", "memcap")
Phase = Literal["pretrain", "train", "finetune"]


def weights(method: str, phase: Phase) -> Path:
    """The network as a phase of training leaves it."""
    return MODELS / _phase_folder(method, phase)


def curves(method: str, phase: Phase) -> Path:
    """A phase's metrics.json, and its plots/."""
    return REPORTS / _phase_folder(method, phase)


def model(method: str) -> Path:
    """The finished model, which `stylecap caption` loads."""
    return MODELS / _method_folder(method)


def results(method: str) -> Path:
    """The finished model's scores, beside its captions."""
    return REPORTS / _method_folder(method)


def generated(method: str) -> Path:
    """The finished model's captions of the held-out photos, in one file for each style."""
    return results(method) / "captions"


def report_part(method: str) -> Path:
    return REPORT_PARTS / f"{method}.json"


def updown_input(reads: Literal["features", "objects"]) -> Path:
    """The folder that the setting `updown.reads` names."""
    return DATA / reads


def _phase_folder(method: str, phase: Phase) -> str:
    return f"{method}_{phase}" if method in _PAPERS else f"baseline_{phase}/{method}"


def _method_folder(method: str) -> str:
    return method if method in _PAPERS else f"baselines/{method}"
