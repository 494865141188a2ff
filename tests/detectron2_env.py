"""A second Python that has the real detectron2, which conda-forge builds and PyPI lacks."""

import fcntl
import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest
from platformdirs import user_cache_path

PACKAGES = (
    "python=3.12",  # there is no CPU build of detectron2 for 3.11
    "detectron2=0.6=cpu*",
    "pytorch=*=cpu*",
    "setuptools<82",  # detectron2 imports pkg_resources
    "pip",
)
FROM_PYPI = (
    "h5py",
    "pillow-heif",
    "platformdirs",
    "pydantic",
    "ruamel.yaml",
    "safetensors",
    "tqdm",
)


def detectron2_python() -> Path:
    """That Python, made on first use and kept. It lacks stylecap: put that on its path."""
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        pytest.skip("needs micromamba, to install detectron2")
    recipe = hashlib.sha256(repr((PACKAGES, FROM_PYPI)).encode()).hexdigest()[:8]
    prefix = user_cache_path("stylecap-tests", ensure_exists=True) / f"detectron2-{recipe}"
    python, done = prefix / "bin" / "python", prefix / "done"
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _run(micromamba, "create", "-y", "-q", "-p", prefix, "-c", "conda-forge", *PACKAGES)
            _run(python, "-m", "pip", "install", "-q", *FROM_PYPI)
            done.touch()
    return python


def _run(*command: str | Path) -> None:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        pytest.fail(f"cannot install detectron2:\n{result.stdout}\n{result.stderr}")
