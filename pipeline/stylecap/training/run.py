"""Where and how one phase of training runs, and what identifies it for resuming."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import torch

import stylecap
from stylecap.hardware import find_device, keep_freed_memory, uses_bf16
from stylecap.settings import Device, Settings
from stylecap.store.cache import cache_root, code_digest, file_digest, key_of
from stylecap.training.settings import TrainingSettings


@dataclass(frozen=True)
class Run:
    name: str
    settings: TrainingSettings
    device: torch.device
    bf16: bool
    checkpoint: Path
    curves: Path
    checkpoint_seconds: float = 60

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)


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
    code, so a run can never pick up another's.
    """
    keep_freed_memory()
    device = find_device(wanted)
    bf16 = uses_bf16(training.precision, device)
    library = Path(stylecap.__file__).parent
    code = sorted(set(library.rglob("*.py")) - set(library.glob("cli/**/*.py")))
    key = key_of(
        [section.model_dump() for section in (training, *settings)],
        [file_digest(file) for path in inputs for file in _files_at(path)],
        [code_digest(*code), torch.__version__, device.type, bf16],
    )
    checkpoint = cache_root() / "checkpoints" / f"{curves.name}-{key}.npz"
    _sweep(checkpoint.parent)
    torch.manual_seed(training.seed)
    yield Run(name or curves.name, training, device, bf16, checkpoint, curves)
    checkpoint.unlink(missing_ok=True)


def _files_at(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, [path, *path.rglob("*")]))


def _sweep(folder: Path) -> None:
    """Deletes checkpoints that were half written when their run was killed, an hour ago or more."""
    for scratch in folder.glob(".*.partial"):
        with suppress(FileNotFoundError):
            if time.time() - scratch.stat().st_mtime > 3600:
                scratch.unlink()
