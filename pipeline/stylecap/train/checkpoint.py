"""All that an unfinished run needs to go on exactly as it would have."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

import stylecap
from stylecap import distributed
from stylecap.config import Device, Settings, TrainingSettings
from stylecap.hardware import autocast, compute_dtype, find_device, keep_freed_memory, within_memory
from stylecap.store.cache import (
    cache_root,
    code_digest,
    file_digest,
    key_of,
    read_cached,
    write_cached,
)
from stylecap.store.files import atomic_folder, remove_abandoned
from stylecap.store.models import add_checksums, phase_record, record_training, trained_weights

StateDict = dict[str, Tensor]


@dataclass
class Progress:
    epoch: int = 0
    batch: int = 0  # batches done in this epoch
    step: int = 0  # batches done in all
    best_score: float | None = None
    best_epoch: int = 0  # epochs done when the best weights were taken
    best_figures: dict[str, float] = field(default_factory=dict)  # of their validation
    recent: list[dict[str, float]] = field(default_factory=list)  # terms not yet on a curve
    points: list[tuple[int, dict[str, float]]] = field(default_factory=list)  # (step, figures)
    plans: list[dict[str, float]] = field(default_factory=list)  # each epoch's planning figures
    notes: list[Any] = field(default_factory=list)  # and what else its plan had to show
    scaler: dict[str, Any] = field(default_factory=dict)  # the loss's scale, in float16


@dataclass
class Checkpoint:
    current: StateDict
    epoch_start: StateDict  # the epoch's plan is made again from these
    best: StateDict
    progress: Progress


def copy_weights(network: nn.Module) -> StateDict:
    return {name: tensor.to("cpu", copy=True) for name, tensor in trained_weights(network).items()}


def save_checkpoint(path: Path, state: Checkpoint, optimizers: Sequence[Optimizer]) -> None:
    groups = {"current": state.current, "epoch_start": state.epoch_start, "best": state.best}
    for n, optimizer in enumerate(optimizers):
        groups |= {f"{n}.{i}": moments for i, moments in optimizer.state_dict()["state"].items()}
    arrays = {
        f"{group}/{name}": tensor.cpu().numpy()
        for group, tensors in groups.items()
        for name, tensor in tensors.items()
    }
    write_cached(path, arrays | {"progress": np.array(json.dumps(asdict(state.progress)))})


def load_checkpoint(path: Path, optimizers: Sequence[Optimizer]) -> Checkpoint | None:
    """Restores the optimizers and returns the rest, or None if there is no sound checkpoint."""
    arrays = read_cached(path)
    if arrays is None:
        return None
    progress = Progress(**json.loads(arrays.pop("progress").item()))
    groups: dict[str, StateDict] = {}
    for key, array in arrays.items():
        group, name = key.split("/", maxsplit=1)
        groups.setdefault(group, {})[name] = torch.from_numpy(array)
    for n, optimizer in enumerate(optimizers):
        own = (group for group in groups if group.startswith(f"{n}."))
        moments = {int(group.removeprefix(f"{n}.")): groups[group] for group in own}
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return Checkpoint(groups["current"], groups["epoch_start"], groups["best"], progress)


# Where and how one phase of training runs, and what identifies it for resuming.


NO_PART_IN_TRAINING = ("cli", "app", "report", "inspection", "captioner", "_workspace")


@dataclass(frozen=True)
class TrainingRun:
    name: str
    settings: TrainingSettings
    device: torch.device
    dtype: torch.dtype
    checkpoint: Path
    curves: Path
    checkpoint_seconds: float = 60
    _sections: dict[str, Settings] = field(default_factory=dict)  # these two are for `saving`
    _phases: dict[str, Any] = field(default_factory=dict)

    def autocast(self) -> torch.autocast:
        return autocast(self.device, self.dtype)

    def finished(self, settings: Settings, kept_epoch: int, scores: Mapping[str, float]) -> None:
        self._sections.update({"training": self.settings, self.name: settings})
        self._phases[self.name] = phase_record(self.settings.seed, kept_epoch, scores)

    @contextmanager
    def saving(self, out: Path, *earlier: Path, **sections: Settings) -> Iterator[Path]:
        """Yields a folder to save the model in. It becomes `out`, with a record of its training.

        The record carries on those of the `earlier` models. `sections` are further settings.
        """
        with atomic_folder(out) as folder:
            yield folder
            record_training(folder, earlier, sections | self._sections, self._phases)
            add_checksums(folder)


@contextmanager
def resumable(
    curves: Path,
    training: TrainingSettings,
    wanted: Device,
    settings: Sequence[Settings],
    inputs: Sequence[Path],
    name: str | None = None,
) -> Iterator[TrainingRun]:
    """A seeded run whose checkpoint lasts until the block ends.

    `name` is its section of the settings, where that is not the name of the `curves` folder.
    The checkpoint's name is a hash of the settings, the contents of `inputs` and the library's
    code, so a run can never pick up another's. How a batch is divided is left out, so that a run
    can go on with less memory or other processes.
    """
    keep_freed_memory()
    device = find_device(wanted)
    dtype = compute_dtype(training.precision, device)
    library = Path(stylecap.__file__).parent
    files = (file.relative_to(library) for file in sorted(library.rglob("*.py")))
    code = [library / file for file in files if file.parts[0] not in NO_PART_IN_TRAINING]
    key = key_of(
        [section.model_dump(exclude={"micro_batch"}) for section in (training, *settings)],
        [file_digest(file) for path in inputs for file in _files_at(path)],
        [code_digest(*code), torch.__version__, device.type, str(dtype)],
    )
    checkpoint = cache_root() / "checkpoints" / f"{curves.name}-{key}.npz"
    remove_abandoned(checkpoint.parent)
    torch.manual_seed(training.seed)
    with within_memory("make the network smaller"):
        yield TrainingRun(name or curves.name, training, device, dtype, checkpoint, curves)
    if distributed.is_main_process():  # the others end before the model is saved
        checkpoint.unlink(missing_ok=True)


def _files_at(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, [path, *path.rglob("*")]))
