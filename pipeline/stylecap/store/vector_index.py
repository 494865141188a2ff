"""Connects to FAISS, in this process or in a child process that never loads torch.

On macOS the two libraries bring an OpenMP runtime each, and crash when they share a process.
`STYLECAP_FAISS=child` takes the same path on any system.
"""

import os
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from stylecap.errors import StylecapError

if TYPE_CHECKING:
    from stylecap.store.faiss_calls import Faiss


def connect() -> "Faiss":
    if sys.platform == "darwin" or os.environ.get("STYLECAP_FAISS") == "child":
        return cast("Faiss", _Child())
    from stylecap.store.faiss_calls import Faiss

    return Faiss()


class _Child:
    """Passes each call through a pipe. The child ends when this object goes, or this process."""

    def __init__(self) -> None:
        paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]
        self._process = subprocess.Popen(
            [sys.executable, "-m", "stylecap.store.faiss_calls"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
            start_new_session=True,  # Ctrl-C is for the parent
        )

    def __getattr__(self, method: str) -> Any:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: Any) -> Any:
        assert self._process.stdin and self._process.stdout  # noqa: PT018
        try:
            pickle.dump((method, arguments), self._process.stdin, protocol=5)
            self._process.stdin.flush()
            result = pickle.load(self._process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError) as error:
            status = self._process.wait()
            raise StylecapError(f"the process that runs FAISS ended (status {status})") from error
        if isinstance(result, Exception):
            raise result
        return result

    def __del__(self) -> None:
        if "_process" in vars(self):
            self._process.kill()
            self._process.communicate()
