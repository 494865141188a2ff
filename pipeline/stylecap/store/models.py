"""A trained model's folder: weights, configuration, checksums, a card and its provenance.

torch is imported only to save or load weights, so that reading a configuration does not load it.
"""

import json
import math
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field
from safetensors import SafetensorError

from stylecap.config import Settings
from stylecap.errors import InputError, StylecapError
from stylecap.store.cache import file_digest
from stylecap.store.files import (
    atomic,
    check_stamp,
    copy_files,
    files_in,
    read_json,
    stamp,
    write_json,
    write_text,
)
from stylecap.store.schema import checked

if TYPE_CHECKING:
    from torch import Tensor, nn


FORMAT, VERSION = "model", 2
WEIGHTS, CONFIG = "model.safetensors", "config.json"
VOCABULARY, CARD = "tokenizer.json", "README.md"
BACKBONE, DECODER = "backbone", "decoder"  # where an export keeps the pretrained models
EMBEDDER, CHECKER, ADAPTER = "embedder", "checker", "adapter"  # and where it keeps a voice's
WRITING, PHOTO_READER = "writing.json", "photo_reader.json"
EDITABLE = CONFIG, CARD, WRITING, PHOTO_READER  # these have no checksum
VOICE = "voice"  # the method of MemCap with a pretrained writer
UNUSABLE = "the weights are missing, damaged or another model's"

KEY, HEADING = "provenance", "## How it was made"
SOURCES = "dvc.yaml", "params.yaml", "pipeline", "stages"  # a run itself changes dvc.lock
PLACES = {"root", "table"}  # the settings that only say where the data lay

Sections = Mapping[str, Settings]


class _Config(BaseModel, strict=True):
    """The keys that every method's configuration has."""

    method: str
    styles: list[str] = Field(min_length=1)
    sha256: dict[str, str] = {}  # of each file, by its path in the folder; older models have none


def write_model(
    folder: Path, method: str, network: "nn.Module", config: Mapping[str, Any], card: str
) -> None:
    save_weights(folder, trained_weights(network))
    write_text(folder / CARD, card)
    write_config(folder, method, {**config, "sha256": {WEIGHTS: file_digest(folder / WEIGHTS)}})


def write_config(folder: Path, method: str, config: Mapping[str, Any]) -> None:
    write_json(folder / CONFIG, stamp(FORMAT, VERSION) | {"method": method, **config})


def read_config(folder: Path, method: str | None = None) -> dict[str, Any]:
    """The model's configuration. If `method` is given, the method and the checksums are checked."""
    if not (folder / CONFIG).is_file():
        raise InputError(folder, f"not a trained model: it has no {CONFIG}")
    config: dict[str, Any] = read_json(folder / CONFIG)
    check_stamp(folder / CONFIG, config, FORMAT, VERSION)
    checked(_Config, config, folder / CONFIG)
    if method is not None and config["method"] != method:
        raise InputError(folder, f"holds a `{config['method']}` model, not a `{method}` one")
    if method is not None:
        _verify(folder, config)
    return config


def add_checksums(folder: Path) -> None:
    files = (file for file in files_in(folder) if file.name not in EDITABLE)
    sums = {file.relative_to(folder).as_posix(): file_digest(file) for file in files}
    write_json(folder / CONFIG, read_config(folder) | {"sha256": sums})


def copy_model(source: Path, target: Path) -> None:
    """Copies a model, but refuses a damaged one, whose copy would get new checksums."""
    _verify(source, read_config(source))
    copy_files(source, target)


def _verify(folder: Path, config: Mapping[str, Any]) -> None:
    """Checks the files that are there. A missing one is reported by the code that needs it."""
    sums = config.get("sha256", {})
    for file in files_in(folder):
        if (right := sums.get(file.relative_to(folder).as_posix())) and file_digest(file) != right:
            cause = UNUSABLE if file.name == WEIGHTS else "damaged or changed"
            raise InputError(file, f"{cause} (its SHA-256 is not that in {folder / CONFIG})")


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Turns any library's failure on a malformed file of the model into one InputError."""
    try:
        yield
    except (StylecapError, OSError):
        raise
    except Exception as error:
        said = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise InputError(
            folder, f"a file of this model is damaged or malformed ({said})"
        ) from error


def trained_weights(network: "nn.Module") -> dict[str, "Tensor"]:
    """The state dict without a pretrained model's frozen weights, and with tied weights once."""
    trained = {name for name, weight in network.named_parameters() if weight.requires_grad}
    others = dict(network.named_parameters(remove_duplicate=False)).keys() - trained
    return {name: tensor for name, tensor in network.state_dict().items() if name not in others}


def set_weights(network: "nn.Module", weights: Mapping[str, "Tensor"]) -> None:
    """`weights` must hold all of the `trained_weights`."""
    trained = trained_weights(network)
    rest = {name: tensor for name, tensor in network.state_dict().items() if name not in trained}
    network.load_state_dict({**rest, **weights})


def save_weights(folder: Path, state: Mapping[str, "Tensor"]) -> None:
    from safetensors.torch import save

    weights = {name: tensor.cpu().contiguous() for name, tensor in state.items()}
    with atomic(folder / WEIGHTS) as scratch:
        scratch.write_bytes(save(weights))


def load_weights(folder: Path, network: "nn.Module") -> None:
    from safetensors.torch import load_file

    path, own = folder / WEIGHTS, network.state_dict()
    try:
        weights = load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(path, f"{UNUSABLE} ({error})") from error
    faults = {
        "is missing": trained_weights(network).keys() - weights.keys(),
        "is no part of this model": weights.keys() - own.keys(),
        f"has another shape than {CONFIG} and {VOCABULARY} give it": {
            name for name in weights.keys() & own.keys() if weights[name].shape != own[name].shape
        },
        "is not finite": {name for name, tensor in weights.items() if not tensor.isfinite().all()},
    }
    for fault, names in faults.items():
        if names:
            more = f", with {len(names) - 1} more," * (len(names) > 1)
            raise InputError(path, f"{UNUSABLE} (`{min(names)}`{more} {fault})")
    set_weights(network, weights)


# Provenance: the settings, seeds, commit and validation scores that a model was made with.


def phase_record(seed: int, kept_epoch: int, scores: Mapping[str, float]) -> dict[str, Any]:
    validation = {name: round(x, 4) if math.isfinite(x) else None for name, x in scores.items()}
    return {"seed": seed, "kept_epoch": kept_epoch, "validation": validation}


def record_training(
    folder: Path, earlier: Sequence[Path], sections: Sections, phases: Mapping[str, Any]
) -> None:
    """Adds a phase's record to those of the `earlier` models, which it was trained from or holds.

    The commit is added only when the model is packed, so a phase's bytes never depend on it.
    """
    record: dict[str, Any] = {"phases": {}, "settings": {}}
    before = [read_config(model).get(KEY, {}) for model in earlier if (model / CONFIG).exists()]
    for part in (*before, {"phases": phases, "settings": _dumped(sections)}):
        record = {name: own | part.get(name, {}) for name, own in record.items()}
    write_json(folder / CONFIG, read_config(folder) | {KEY: record})


def record_packing(folder: Path, sections: Sections) -> None:
    """Completes the record, and adds it to the card. What a phase recorded outranks `sections`."""
    config = read_config(folder)
    trained = config.get(KEY, {})
    features = {"features": _without_paths(config["features"])} if "features" in config else {}
    record = _commit() | {
        "phases": trained.get("phases", {}),
        "settings": features | _dumped(sections) | trained.get("settings", {}),
    }
    write_json(folder / CONFIG, config | {KEY: record})
    write_text(folder / CARD, (folder / CARD).read_text(encoding="utf-8") + _as_markdown(record))


def _commit() -> dict[str, Any]:
    """The current folder's commit, and whether it has changes. Both are None without git or one."""

    def git(*words: str) -> str:
        return subprocess.run(["git", *words], capture_output=True, check=True).stdout.decode()

    try:
        commit = git("rev-parse", "--verify", "HEAD").strip()
        changed = git("--no-optional-locks", "status", "--porcelain", "-unormal", "--", *SOURCES)
    except (OSError, subprocess.CalledProcessError):
        return {"commit": None, "uncommitted_changes": None}
    return {"commit": commit, "uncommitted_changes": bool(changed)}


def _dumped(sections: Sections) -> dict[str, Any]:
    return {name: _without_paths(own.model_dump(exclude=PLACES)) for name, own in sections.items()}


def _without_paths(value: Any) -> Any:
    """A model that was named by its folder on this machine keeps only the folder's own name."""
    if isinstance(value, dict):
        return {key: _without_paths(each) for key, each in value.items()}
    if isinstance(value, str) and os.path.isabs(os.path.expanduser(value.split(":")[-1])):
        return PurePath(value).name
    return value


def _as_markdown(record: Mapping[str, Any]) -> str:
    commit = f"It was packed at commit `{record['commit']}`"
    if record["commit"] is None:
        commit = "It was packed in a workspace that had no commit"
    elif record["uncommitted_changes"]:
        commit += ", with uncommitted changes to the code or the settings"
    lines = ["", HEADING, "", f"{commit}. `{CONFIG}` holds this record too, under `{KEY}`.", ""]
    if record["phases"]:
        lines += ["| Phase | Seed | Epoch kept | Its validation scores |", "|---|---|---|---|"]
        for name, phase in record["phases"].items():
            scores = (f"{key} {x:.4g}" for key, x in phase["validation"].items() if x is not None)
            cells = f"`{name}`", phase["seed"], phase["kept_epoch"], ", ".join(scores) or "none"
            lines.append(f"| {' | '.join(map(str, cells))} |")
        lines += [
            "",
            "These are not test scores: validation chose each epoch, so they flatter the model.",
            "Where the data have no validation captions, training ones stand in. Epoch 0 means",
            "that a phase kept the weights that it began with.",
        ]
    else:
        lines.append("No phase of training is recorded, so there is no training seed and no score.")
    settings = record["settings"].items()
    lines += ["", "```yaml", *(f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in settings)]
    return "\n".join([*lines, "```", ""])
