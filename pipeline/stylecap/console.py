"""What commands and stages print: the log, one message for an error, and users' text made safe."""

import csv
import errno
import io
import logging
import os
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from stylecap.errors import InputError, StylecapError
from stylecap.paths import LOCK

# Control characters, those that turn the direction of text, and a file name's undecodable bytes.
_UNSAFE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


FULL_DISK = (
    "Make room, or point STYLECAP_CACHE at another disk, and run again: finished work is kept."
)

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def quieten_libraries() -> None:
    """Sets the libraries' own switches, so it must be called before they are imported."""
    # Their notes on unused weights and access tokens read like faults.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Shows the library's log, and ends the process with one message if the user can mend it."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that lacks a character shows its code
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("stylecap")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    try:
        with _stopping_cleanly(), _explaining_damage():
            yield
    except StylecapError as error:
        sys.exit(printable_lines(f"error: {error}"))
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        advice = f" {FULL_DISK}" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        sys.exit(printable(f"error: {where}{error.strerror or error}.{advice}"))
    except MemoryError:
        sys.exit("error: this machine ran out of memory")
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to carry on.", file=sys.stderr)
        sys.exit(130)


def printable(text: str) -> str:
    """Spells out the characters that a terminal or a browser would obey, so text stays text."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def csv_line(cells: Iterable[object]) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""

    def inert(text: str) -> str:
        return "'" * text.lstrip().startswith(_FORMULA_STARTS) + printable(text)

    line = io.StringIO()
    csv.writer(line).writerow(inert(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue().removesuffix("\r\n")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message = printable_lines(record.getMessage())
        return ("warning: " if record.levelno >= logging.WARNING else "") + message


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """SIGTERM acts as Ctrl-C does, so that scratch files are removed.

    This holds only within the block, since a launcher also sends SIGTERM to a process that is
    already ending, where it would print a traceback.
    """
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _explaining_damage() -> Iterator[None]:
    """After an unusable file, or a failure that nobody foresaw, looks for damage in DVC's cache."""
    try:
        yield
    except Exception as error:
        near = error.path if isinstance(error, InputError) else None
        foreseen = isinstance(error, StylecapError | MemoryError) or getattr(error, "errno", None)
        if not os.path.exists(LOCK) or (foreseen and not near):
            raise
        from stylecap.damage import CURE, damaged_outputs, describe

        damaged = []
        with suppress(StylecapError, OSError):  # the first error is then the one to show
            damaged = damaged_outputs(near)
        if damaged:
            raise StylecapError(f"{describe(damaged)}. {CURE}") from error
        raise
