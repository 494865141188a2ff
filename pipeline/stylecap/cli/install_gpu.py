"""What `make install-gpu` runs, in an environment that may hold nothing but pip.

uv asks the driver which CUDA it has, and takes the torch that was built for it. faiss-gpu replaces
faiss-cpu, since both own the same files. detectron2 comes last, as it compiles against that torch.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CHOSEN_BY_THE_DRIVER = re.compile(r"(nvidia|cuda|triton|faiss|setuptools)\b")
DETECTRON2 = "git+https://github.com/facebookresearch/detectron2.git"
CHECK = """
import detectron2, faiss, torch
print(torch.cuda.get_device_name(), "for torch;", faiss.get_num_gpus(), "GPUs for faiss")
"""


def commands(scratch: Path) -> list[list[str]]:
    lines = Path("constraints.txt").read_text().splitlines(keepends=True)
    pins, without_faiss = scratch / "constraints.txt", scratch / "excludes.txt"
    pins.write_text("".join(line for line in lines if not CHOSEN_BY_THE_DRIVER.match(line)))
    without_faiss.write_text("faiss-cpu\n")
    uv, here = ["-m", "uv", "pip"], ["--python", sys.executable]
    backend = f"--torch-backend={os.environ.get('TORCH_BACKEND', 'auto')}"
    install = [*uv, "install", *here, backend, "-c", str(pins), "--excludes", str(without_faiss)]
    return [
        ["-m", "pip", "install", "--quiet", "uv"],
        [*uv, "uninstall", *here, "faiss-cpu", "faiss-gpu", "torch", "torchvision"],
        [*install, "--editable", ".[dev]", "faiss-gpu", "setuptools<82", "wheel"],
        [*install, "--no-build-isolation", DETECTRON2],
        ["-c", CHECK],
    ]


def main() -> None:
    try:
        subprocess.run(["nvidia-smi", "--list-gpus"], check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit(
            "error: nvidia-smi finds no GPU, so nothing was changed. Run this where there is one."
        )
    with tempfile.TemporaryDirectory() as scratch:
        for words in commands(Path(scratch)):
            if subprocess.run([sys.executable, *words], check=False).returncode:
                sys.exit("error: the step above failed. Mend its cause, and run this again.")


if __name__ == "__main__":
    main()
