"""Running a stage in several processes, by the command that the `launcher` setting holds."""

import logging
import os
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from stylecap import distributed
from stylecap.config import Device
from stylecap.errors import StylecapError, UnavailableError
from stylecap.store.cache import cache_root

LAUNCHED = "STYLECAP_LAUNCHED"


def is_worker() -> bool:
    return LAUNCHED in os.environ or "LOCAL_RANK" in os.environ


def launch(launcher: str, module: str, arguments: Sequence[str]) -> None:
    """Shows the workers' standard output, and logs what the launcher itself says to a file."""
    log = cache_root() / "logs" / f"{module}-{os.getpid()}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    command = [*shlex.split(launcher), "-m", module, *arguments]
    with log.open("wb") as file:
        try:
            environment = os.environ | {LAUNCHED: "1"}
            process = subprocess.Popen(command, stdout=sys.stderr, stderr=file, env=environment)
        except OSError as error:
            raise UnavailableError(f"launcher: cannot run `{command[0]}` ({error})") from error
        try:
            status = process.wait()
        finally:
            process.terminate()
            process.wait()
    if status:
        raise StylecapError(
            f"a process of `{launcher}` failed, and the others were stopped. Finished work is "
            f"kept: run the same command again to carry on. The launcher's own log is {log}"
        )
    log.unlink()


@contextmanager
def as_worker(device: Device) -> Iterator[None]:
    """Joins the other workers for a block. Errors go to standard output, which `launch` shows."""
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        distributed.initialize(device)
    if not distributed.is_main_process():
        logging.getLogger("stylecap").setLevel(logging.ERROR)
    yield
    distributed.shutdown()  # not after an error, since it would wait for the others


def _exit_with_parent(parent: int) -> None:
    """torchrun starts each worker in a session of its own, which `kill -9` of the run misses."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
