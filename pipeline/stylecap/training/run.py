"""Where and how one phase of training runs, and what identifies it for resuming."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import torch

import stylecap
from stylecap.hardware import autocast, compute_dtype, find_device, keep_freed_memory
from stylecap.settings import Device, Settings
from stylecap.store.cache import cache_root, code_digest, file_digest, key_of
from stylecap.training.settings import TrainingSettings

NO_PART_IN_TRAINING = ("cli", "app", "report", "inspection", "captioner", "_workspace")


@dataclass(frozen=True)
class Run:
    name: str
    settings: TrainingSettings
    device: torch.device
    dtype: torch.dtype
    checkpoint: Path
    curves: Path
    checkpoint_seconds: float = 60

    def autocast(self) -> torch.autocast:
        return autocast(self.device, self.dtype)


@contextmanager
def resumable(
    curves: Path,
    training: TrainingSettings,
    wanted: Device,
    settings: Sequence[Settings],
    inputs: Sequence[Path],
    name: str | None = None,
) -> Iterator[Run]:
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
    _sweep(checkpoint.parent)
    torch.manual_seed(training.seed)
    yield Run(name or curves.name, training, device, dtype, checkpoint, curves)
    checkpoint.unlink(missing_ok=True)


def _files_at(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, [path, *path.rglob("*")]))


def _sweep(folder: Path) -> None:
    """Deletes checkpoints that were half written when their run was killed, an hour ago or more."""
    for scratch in folder.glob(".*.partial"):
        with suppress(FileNotFoundError):
            if time.time() - scratch.stat().st_mtime > 3600:
                scratch.unlink()
