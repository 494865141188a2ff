"""Progress on stderr: a live bar in a terminal, and a line now and then in a log."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")


def bar(label: str, total: int | None, unit: str, done: int = 0) -> "tqdm[Any]":
    """A bar to update by hand. It shows only in the main process, and only after a second."""
    live = sys.stderr.isatty()
    return tqdm(
        desc=label,
        total=total,
        initial=done,
        unit=f" {unit}",
        delay=1,
        mininterval=0.2 if live else 20,
        maxinterval=60,
        leave=not live,
        dynamic_ncols=True,
        disable=os.environ.get("RANK", "0") != "0",
    )


def track(items: Iterable[T], label: str, unit: str, total: int | None = None) -> Iterator[T]:
    """Yields the items under a bar."""
    if total is None and hasattr(items, "__len__"):
        total = len(items)  # type: ignore[arg-type]
    with bar(label, total, unit) as shown:
        for item in items:
            yield item
            shown.update()


def readable_size(count: float) -> str:
    """A number of bytes as people write it, such as `1.1 GB`."""
    for unit in ("B", "kB", "MB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:.1f} GB"
