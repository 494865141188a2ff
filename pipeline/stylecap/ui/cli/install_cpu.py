"""What `make install` runs first, in an environment that may hold nothing but pip.

On Linux, PyPI's torch brings 4 GB of CUDA. A machine with no GPU gets the CPU build instead, if its
index answers. Whatever fails here, pip then installs PyPI's.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DRIVER_FILES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA's, AMD's and WSL's


def has_gpu_driver() -> bool:
    return bool(shutil.which("nvidia-smi")) or any(map(os.path.exists, DRIVER_FILES))


def wants_cpu_build(index: str) -> bool:
    """`index` is `pypi`, a mirror of the CPU builds, or empty to go by the machine."""
    return index != "pypi" if index else sys.platform == "linux" and not has_gpu_driver()


def get_uv(folder: Path) -> Path:
    """Installs uv, which knows where the CPU builds are, into a folder of its own."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(folder), "uv"]
    subprocess.run(pip, check=True, capture_output=True)
    return folder / "bin" / "uv"


def install_cpu_build(uv: Path, python: str, index: str) -> None:
    """Only torch and torchvision come from that index, at their pinned versions."""
    source = f"--default-index={index}" if index else "--torch-backend=cpu"
    command = [str(uv), "pip", "install", "--python", python, "--no-cache", "--no-deps", source]
    command += ["--constraints", "constraints.txt", "torch", "torchvision"]
    impatient = {"UV_HTTP_RETRIES": "0", "UV_HTTP_CONNECT_TIMEOUT": "5"}
    subprocess.run(command, check=True, capture_output=True, env=impatient | dict(os.environ))


def main() -> None:
    if not wants_cpu_build(index := os.environ.get("TORCH_INDEX", "")):
        return
    print("Looking for torch's CPU build, which needs no CUDA libraries.", flush=True)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            install_cpu_build(get_uv(Path(scratch)), sys.executable, index)
    except (OSError, subprocess.CalledProcessError) as error:
        said = (getattr(error, "stderr", None) or b"").decode(errors="replace") or str(error)
        cause = " ".join(said.split())
        print(f"It could not be had, so PyPI's is installed, which works as well. ({cause})")


if __name__ == "__main__":
    main()
