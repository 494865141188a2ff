"""One short script for each verb: it reads the params, names the paths and calls the library.

A script that serves several methods has a function for each, as in `python -m stages.train saco`.
That function imports its method's code itself, so that a stage depends on no other method's.
"""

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
from stylecap.console import plain_errors, quieten_libraries
from stylecap.store.files import write_json, write_text
from stylecap.store.params import load_params

quieten_libraries()


def run_stage(*functions: Callable[..., None], multiprocess: bool = False) -> None:
    """Calls a script's function with the params and the command's arguments.

    Where a script has several functions, the first argument names one. A `multiprocess` stage runs
    in as many processes as the `launcher` setting starts.
    """
    function, arguments = functions[0], sys.argv[1:]
    if len(functions) > 1:
        by_name = {each.__name__: each for each in functions}
        if not arguments or arguments[0] not in by_name:
            sys.exit(f"error: the first argument must be one of {', '.join(by_name)}")
        function = by_name[arguments.pop(0)]
    with plain_errors():
        params = load_params()  # checked whole, so that a slip for a later stage wastes no work
        if multiprocess and launch.is_worker():
            with launch.as_worker(params.device):
                function(params, *arguments)
        elif multiprocess and params.launcher:
            launch.launch(params.launcher, f"stages.{Path(sys.argv[0]).stem}", sys.argv[1:])
        else:
            function(params, *arguments)


def skip(reason: str, *outputs: Path) -> None:
    """DVC leaves a stage out only for an empty list, so one with no work leaves a note."""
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
