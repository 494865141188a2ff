"""Turns the `device` and `precision` settings into what this machine offers."""

import ctypes
import platform

import torch

from stylecap.errors import UnavailableError
from stylecap.settings import Device, Precision


def find_device(wanted: Device) -> torch.device:
    """`auto` takes a GPU when there is one; `cuda` insists on it."""
    if wanted == "cuda" and not torch.cuda.is_available():
        raise UnavailableError(
            "device is `cuda`, but torch finds no GPU. Install a torch that matches your driver, "
            "or set `device: cpu` in params.yaml."
        )
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")


def uses_bf16(wanted: Precision, device: torch.device) -> bool:
    """`auto` takes bfloat16 only where the chip computes in it, since emulating it is slow."""
    if wanted != "auto":
        return wanted == "bf16"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def keep_freed_memory() -> None:
    """Tells glibc to reuse freed blocks, for the whole process.

    By default it maps and unmaps every large tensor, and the page faults take up to half of a
    network's time on a CPU.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 1 << 30)
        libc.mallopt(mmap_threshold, 1 << 28)
