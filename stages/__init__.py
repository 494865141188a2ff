"""One short script for each stage: read the params, name the paths, call the library."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

# A queued experiment runs in a copy of this tree, and must run that copy's library.
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "pipeline"))

if not all(map(find_spec, ("pydantic", "ruamel", "h5py", "pillow_heif"))):
    sys.exit(
        f"error: {sys.executable} lacks stylecap's dependencies: "
        "run `source .venv/bin/activate` first, or use `make repro`"
    )

from stylecap import launch
from stylecap.config import Params
from stylecap.console import plain_errors, quieten_libraries
from stylecap.store.files import write_json, write_text
from stylecap.store.params import load_params

quieten_libraries()


def run_stage(main: Callable[..., None], shared: bool = False) -> None:
    """Checks all of params.yaml, not just this stage's part, so a slip costs no work at all.

    A `shared` stage runs in as many processes as the `launcher` setting starts.
    """
    with plain_errors():
        params = load_params()
        if shared and launch.is_worker():
            launch.start_worker(params.device)
        elif shared and params.launcher:
            launch.launch(params.launcher, f"stages.{Path(sys.argv[0]).stem}", sys.argv[1:])
            return
        main(params, *sys.argv[1:])


def skip(reason: str, *outputs: Path) -> None:
    """DVC leaves a stage out only for an empty list, so on other conditions it leaves a note."""
    for folder in outputs:
        write_text(folder / "skipped.txt", f"{reason}\n")


def fill_if_empty(*files: Path) -> None:
    """DVC warns of an empty file, so one that the settings have no use for gets a blank line."""
    for file in files:
        if not file.stat().st_size:
            write_text(file, "\n")


def skip_phase(reason: str, curves: Path) -> None:
    """Leaves what DVC expects of a phase of training."""
    skip(reason, curves / "plots")
    write_json(curves / "metrics.json", {})


__all__ = ["Params", "fill_if_empty", "run_stage", "skip", "skip_phase"]
