"""What `make install-gpu` runs, in an environment that may hold nothing but pip.

uv asks the driver which CUDA it has, and takes the torch that was built for it. faiss-gpu replaces
faiss-cpu, since both own the same files. detectron2 comes last, as it compiles against that torch.
"""

import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CHOSEN_BY_THE_DRIVER = re.compile(r"(nvidia|cuda|triton|faiss|setuptools)\b")
DETECTRON2 = "git+https://github.com/facebookresearch/detectron2.git"
# The compute capabilities at which torch's builds begin. uv goes by the driver alone.
OLDEST_FOR_CUDA_12, OLDEST_FOR_CUDA_13 = 5.0, 7.5
INSTALLED, RUNTIME, GPU = (Path(".venv", name) for name in (".installed", ".runtime", ".gpu"))
CHECK = """
import detectron2, faiss, torch
torch.ones(1, device="cuda").sum().item()  # fails if torch has no kernels for the card
print(torch.cuda.get_device_name(), "for torch;", faiss.get_num_gpus(), "GPUs for faiss")
"""


def torch_backend() -> str:
    """Chooses a build of torch that has kernels for the oldest card."""
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    try:
        oldest = min(map(float, subprocess.check_output(query, text=True).split()))
    except (OSError, ValueError, subprocess.CalledProcessError):
        sys.exit(
            "error: nvidia-smi finds no GPU, or its driver is too old, so nothing was changed. "
            "Run this where there is one."
        )
    if oldest < OLDEST_FOR_CUDA_12:
        sys.exit(f"error: torch has no build for compute capability {oldest}. Nothing was changed.")
    return os.environ.get("TORCH_BACKEND") or ("cu126" if oldest < OLDEST_FOR_CUDA_13 else "auto")


def install(backend: str, scratch: Path) -> None:
    lines = Path("constraints.txt").read_text().splitlines(keepends=True)
    pins, without_faiss = scratch / "constraints.txt", scratch / "excludes.txt"
    pins.write_text("".join(line for line in lines if not CHOSEN_BY_THE_DRIVER.match(line)))
    without_faiss.write_text("faiss-cpu\n")
    uv, here = ["-m", "uv", "pip"], ["--python", sys.executable]
    add = [*uv, "install", *here, f"--torch-backend={backend}", "-c", str(pins)]
    add += ["--excludes", str(without_faiss)] if (x86 := platform.machine() == "x86_64") else []
    packages = ["--reinstall-package=torch", "--reinstall-package=torchvision"]
    packages += ["--editable", ".[dev]", "setuptools<82", "wheel"]
    packages += ["faiss-gpu"] if x86 else []  # it has no wheel for Arm

    _run(["-m", "pip", "install", "--quiet", "uv"], "Nothing was changed.")
    _run([*add, *packages, "--dry-run"], "Nothing was changed.")
    for stamp in (INSTALLED, RUNTIME, GPU):  # so that make does not trust half an environment
        stamp.unlink(missing_ok=True)
    repair = "`make install` repairs the environment."
    _run([*uv, "uninstall", *here, "faiss-cpu", "faiss-gpu"], repair)
    _run([*add, *packages], repair)
    GPU.touch()
    INSTALLED.touch()
    # Seeing a GPU, detectron2 would compile CUDA code, which fails unless the toolkit's version is
    # torch's. Faster R-CNN takes its operators from torchvision, and needs none of it.
    compile_detectron2 = [*add, "--no-build-isolation", DETECTRON2]
    _run(compile_detectron2, "Only detectron2 is missing.", CUDA_VISIBLE_DEVICES="", FORCE_CUDA="0")
    _run(["-c", CHECK], "TORCH_BACKEND names another build of torch, such as cu126.")


def _run(words: list[str], state: str, **variables: str) -> None:
    if subprocess.run([sys.executable, *words], check=False, env=os.environ | variables).returncode:
        sys.exit(f"error: the step above failed. Mend its cause, and run this again. {state}")


def main() -> None:
    backend = torch_backend()
    with tempfile.TemporaryDirectory() as scratch:
        install(backend, Path(scratch))


if __name__ == "__main__":
    main()
