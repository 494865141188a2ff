"""What a race is, and the material that races take from a workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from stylecap import paths
from stylecap.config import Params
from stylecap.errors import InputError
from stylecap.store.manifest import Caption, Photo, read_captions, read_photos
from stylecap.store.params import check_params
from stylecap.ui.cli.overlay import ParamsFile, read_presets

Run = Callable[[], Any]  # one timed repeat, which returns what it computed

Requirement = Callable[[], None]  # raises an error that says what is missing, and how to get it


class Sampled(NamedTuple):
    """The result of a repeat that did only `share` of the work, and is timed for the whole."""

    result: Any
    share: float


def trained_saco() -> None:
    if not paths.weights("saco", "train").exists():
        cause = "SACO is not trained here: run `dvc repro saco_train`, or name another workspace"
        raise InputError(Path.cwd(), cause)


def prepared_data() -> None:
    if not paths.CAPTIONS.exists():
        cause = "no photos are prepared here: run `dvc repro prepare`, or name another workspace"
        raise InputError(Path.cwd(), cause)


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
    needs: tuple[Requirement, ...] = (trained_saco,)
    warm_up: bool = True  # by one untimed repeat, where that is cheap


def params_with(*presets: str) -> Params:
    """The workspace's params, with some presets laid over them."""
    params = ParamsFile(paths.PARAMS)
    for overlay in read_presets(presets):
        params.overlay(overlay)
    return check_params(params.values(), paths.PARAMS)


def cpu_params() -> Params:
    return params_with("cpu")


def photos() -> list[Photo]:
    return read_photos(paths.PHOTOS)


def photo_files(count: int) -> list[Path]:
    """The files of the workspace's first photos."""
    if len(found := photos()) < count:
        raise InputError(Path.cwd(), f"this needs {count} photos, and the data have {len(found)}")
    root = Path(cpu_params().data.root)
    return [root / photo.path for photo in found[:count]]


def captions() -> list[Caption]:
    return read_captions(paths.CAPTIONS)


def within(name: str, difference: float, limit: float) -> dict[str, float]:
    if not difference <= limit:
        raise SystemExit(f"the two sides differ: {name} is {difference:g}, over {limit:g}")
    return {name: float(f"{difference:.2g}")}
