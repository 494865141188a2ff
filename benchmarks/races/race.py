"""What a race is, and the material that all of them take from a trained workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from stylecap.config import Params
from stylecap.paths import PARAMS
from stylecap.store.manifest import Caption, Photo, read_captions, read_photos
from stylecap.store.params import check_params
from stylecap.ui.cli.overlay import ParamsFile, read_presets

Run = Callable[[], Any]  # one timed repeat, which returns what it computed


class Sampled(NamedTuple):
    """The result of a repeat that did only `share` of the work, and is timed for the whole."""

    result: Any
    share: float


@dataclass(frozen=True)
class Race:
    """`baseline` and `ours` each set up in a process of their own, in the workspace, untimed."""

    against: str
    work: str
    baseline: Callable[[], Run]
    ours: Callable[[], Run]
    check: Callable[[Any, Any], dict[str, float]]  # raises unless both found the same
    must: float | None = None
    aim: float | None = None


def cpu_params() -> Params:
    """The workspace's data, at the `cpu` size."""
    params = ParamsFile(PARAMS)
    params.overlay(*read_presets(["cpu"]))
    return check_params(params.values(), PARAMS)


def photos() -> list[Photo]:
    return read_photos(Path("data/prepared/images.jsonl"))


def captions() -> list[Caption]:
    return read_captions(Path("data/prepared/captions.jsonl"))


def within(name: str, difference: float, limit: float) -> dict[str, float]:
    if not difference <= limit:
        raise SystemExit(f"the two sides differ: {name} is {difference:g}, over {limit:g}")
    return {name: float(f"{difference:.2g}")}
