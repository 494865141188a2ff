"""How commands and stages speak: progress on stderr, and one message for what went wrong."""

import errno
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from stylecap.errors import StylecapError

FULL_DISK = (
    "Make room, or point STYLECAP_CACHE at another disk, and run again: finished work is kept."
)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


def quieten_libraries() -> None:
    """Their notes on unused weights and access tokens read like faults. Call before importing."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")


@contextmanager
def speaking_plainly() -> Iterator[None]:
    """Shows the library's log, and ends the process with one message if the user can mend it."""
    log = logging.getLogger("stylecap")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    try:
        yield
    except StylecapError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        advice = f" {FULL_DISK}" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        sys.exit(f"error: {where}{error.strerror or error}.{advice}")
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to carry on.", file=sys.stderr)
        sys.exit(130)
