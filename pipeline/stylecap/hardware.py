"""Turns the `device` and `precision` settings into what this machine offers."""

import ctypes
import logging
import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray

from stylecap.config import Device, Precision
from stylecap.errors import StylecapError, UnavailableError

log = logging.getLogger(__name__)

Array = TypeVar("Array", bound=NDArray[Any])

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
GET_TORCH = (
    "Run `make install-gpu` for a torch that suits your card and driver, or set `device: cpu` in "
    "params.yaml."
)


def find_device(wanted: Device) -> torch.device:
    """`auto` takes a GPU that torch can use; `cuda` insists on it. Under torchrun, its own GPU."""
    if wanted == "cpu" or (wanted == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise UnavailableError(f"device is `cuda`, but torch finds no GPU. {GET_TORCH}")
    index = int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count()
    if fault := missing_kernels(index):
        if wanted == "cuda":
            raise UnavailableError(f"device is `cuda`, but {fault}. {GET_TORCH}")
        _warn_once(f"{fault}, so the CPU is used. {GET_TORCH}")
        return torch.device("cpu")
    torch.backends.cudnn.allow_tf32 = False  # or `fp32` convolutions keep only 10 bits
    return torch.device("cuda", index)


def missing_kernels(index: int) -> str | None:
    """Why this build of torch cannot run on a GPU, if it cannot.

    A binary (`sm_80`) serves its own generation from its number up, and PTX (`compute_80`) also
    every later generation.
    """
    major, minor = torch.cuda.get_device_capability(index)
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    if not builds or any(  # ROCm's builds have other names
        (int(first), int(second)) <= (major, minor) and (kind == "compute" or int(first) == major)
        for kind, first, second in builds
    ):
        return None
    card = f"{torch.cuda.get_device_name(index)} (compute capability {major}.{minor})"
    return f"torch {torch.__version__} has no kernels for the {card}"


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def device_key(device: torch.device) -> list[str]:
    """For a cache's key, since a GPU rounds otherwise than a CPU. A CPU adds nothing to it."""
    return [] if device.type == "cpu" else [device.type]


def compute_dtype(wanted: Precision, device: torch.device) -> torch.dtype:
    """`auto` takes bfloat16 only where the chip computes in it, since emulating it is slow."""
    if wanted != "auto":
        return DTYPES[wanted]
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32


def autocast(device: torch.device, dtype: torch.dtype) -> torch.autocast:
    if dtype == torch.float32:
        return torch.autocast(device.type, enabled=False)
    return torch.autocast(device.type, dtype)


def pinned(array: Array, device: torch.device) -> Array:
    """For a GPU, a copy in memory that it can read while it computes."""
    if device.type != "cuda":
        return array
    with torch.cuda.device(device):
        return torch.from_numpy(array).pin_memory().numpy()  # type: ignore[return-value]


@contextmanager
def within_memory(remedy: str) -> Iterator[None]:
    """Turns running out of memory, on a GPU or not, into one message that ends with `remedy`."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        on_cpu = isinstance(error, MemoryError) or "can't allocate memory" in str(error)
        # FAISS and CUDA itself say so only in words.
        on_gpu = isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)
        if not (on_cpu or on_gpu):
            raise
        where = "this machine" if on_cpu else "the GPU"
        raise StylecapError(f"{where} ran out of memory: {remedy}") from error


def keep_freed_memory() -> None:
    """Tells glibc to reuse freed blocks, for the whole process and across its threads.

    By default it maps and unmaps every large tensor, and the page faults take up to half of a
    network's time on a CPU.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, arena_max = -1, -3, -8
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_threshold, 1 << 28)
        libc.mallopt(arena_max, 1)
