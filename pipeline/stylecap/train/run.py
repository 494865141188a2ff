"""Where and how one phase of training runs, and which checkpoint it may resume from."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

import stylecap
from stylecap import distributed
from stylecap.config import Device, Settings, TrainingSettings
from stylecap.hardware import autocast, compute_dtype, find_device, keep_freed_memory, within_memory
from stylecap.store.cache import cache_root, code_digest, file_digest, key_of
from stylecap.store.files import atomic_folder, remove_abandoned
from stylecap.store.models import add_checksums, phase_record, record_training

# Editing these packages leaves a checkpoint valid, since no training stage imports them.
NO_PART_IN_TRAINING = ("ui", "captioner", "_workspace")


@dataclass(frozen=True)
class TrainingRun:
    name: str  # of the phase's section in params.yaml
    settings: TrainingSettings
    device: torch.device
    dtype: torch.dtype
    checkpoint: Path
    curves: Path  # the folder that dvclive writes
    checkpoint_seconds: float = 60
    _sections: dict[str, Settings] = field(default_factory=dict)  # these two are filled by `record`
    _phases: dict[str, Any] = field(default_factory=dict)

    def autocast(self) -> torch.autocast:
        return autocast(self.device, self.dtype)

    def record(self, settings: Settings, kept_epoch: int, scores: Mapping[str, float]) -> None:
        """Notes how the phase went, for `saving` to store with the model."""
        self._sections.update({"training": self.settings, self.name: settings})
        self._phases[self.name] = phase_record(self.settings.seed, kept_epoch, scores)

    @contextmanager
    def saving(self, out: Path, *earlier: Path, **sections: Settings) -> Iterator[Path]:
        """Yields a folder to save the model in. It becomes `out`, with a record of its training.

        The record includes those of the `earlier` models, and the settings in `sections`.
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
    code, so a run can never pick up another's. `micro_batch` is left out, so that a run can go on
    with less memory or with another number of processes.
    """
    keep_freed_memory()
    device = find_device(wanted)
    dtype = compute_dtype(training.precision, device)
    key = key_of(
        [section.model_dump(exclude={"micro_batch"}) for section in (training, *settings)],
        [file_digest(file) for path in inputs for file in _files_at(path)],
        [code_digest(*training_sources()), torch.__version__, device.type, str(dtype)],
    )
    checkpoint = cache_root() / "checkpoints" / f"{curves.name}-{key}.npz"
    remove_abandoned(checkpoint.parent)
    torch.manual_seed(training.seed)
    with within_memory("make the network smaller"):
        yield TrainingRun(name or curves.name, training, device, dtype, checkpoint, curves)
    if distributed.is_main_process():  # the others end before the model is saved
        checkpoint.unlink(missing_ok=True)


def training_sources() -> list[Path]:
    """The library's files that could change what training computes."""
    library = Path(stylecap.__file__).parent
    files = sorted(library.rglob("*.py"))
    return [file for file in files if file.relative_to(library).parts[0] not in NO_PART_IN_TRAINING]


def _files_at(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, [path, *path.rglob("*")]))
