"""Times each of our fast paths beside its baseline, and writes speed.json and the docs' table.

    python -m benchmarks.speed [--workspace DIR] [--repeats 3] [NAME ...]

The workspace must have prepared real photos, and for some races a SACO trained at the `cpu` size.
The two sides live in a process each, so that neither gets the other's allocator or caches, and they
take turns.
"""

import argparse
import os
import platform
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, chdir
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

from benchmarks import results_page
from benchmarks.races.race import Race, Run, Sampled
from stylecap.console import plain_errors, quieten_libraries
from stylecap.errors import InputError, UnavailableError
from stylecap.store.files import read_json, write_json

RESULTS = Path(__file__).resolve().with_name("results") / "speed.json"
RACES = {
    "features": "vision",
    "objects": "vision",
    "saco_step": "saco_step",
    "mining": "mining",
    "cider_reward": "cider_reward",
    "beam": "beam",
    "beam_distilgpt2": "beam",
    "voice_caption": "voice_caption",
    "writer": "writer",
    "best_caption": "best_caption",
    "lora_step": "lora_step",
    "busy_machine": "busy_machine",
}
SIDES = ("baseline", "ours")
# Importing stylecap shortens OpenMP's spin, so a baseline is given OpenMP's own default back.
ENVIRONMENTS: dict[str, dict[str, str]] = {"baseline": {"GOMP_SPINCOUNT": "300000"}, "ours": {}}

_runs: list[Run] = []  # in a side's own process


def find_race(name: str) -> Race:
    return getattr(import_module(f"benchmarks.races.{RACES[name]}"), name.upper())


def peak_megabytes(usage: resource.struct_rusage) -> int:
    return round(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def hardware() -> str:
    import torch

    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    about = Path("/proc/cpuinfo")
    lines = about.read_text().splitlines() if about.exists() else []
    names = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    capability = torch.backends.cpu.get_cpu_capability()
    return (
        f"{torch.get_num_threads()} core(s) of an {next(names, platform.machine())} ({capability})"
    )


def _set_up(name: str, side: str) -> None:
    quieten_libraries()
    race = find_race(name)
    _runs.append(getattr(race, side)())
    if race.warm_up:
        _runs[0]()


def _repeat() -> tuple[Any, float, int]:
    start = time.perf_counter()
    result = _runs[0]()
    result, share = result if isinstance(result, Sampled) else (result, 1)
    seconds = (time.perf_counter() - start) / share
    return result, seconds, peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))


def measure(name: str, repeats: int) -> dict[str, Any]:
    race = find_race(name)
    with ExitStack() as stack:
        pools = [stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"))) for _ in SIDES]
        for pool, side in zip(pools, SIDES, strict=True):
            with patch.dict(os.environ, ENVIRONMENTS[side]):  # the first job starts the process
                pool.submit(_set_up, name, side).result()
        turns = [[pool.submit(_repeat).result() for pool in pools] for _ in range(repeats)]
    checks = [race.check(theirs[0], ours[0]) for theirs, ours in turns]
    ratios = [theirs[1] / ours[1] for theirs, ours in turns]
    return {
        "ratio": round(median(ratios), 2),
        "ratios": [round(ratio, 2) for ratio in ratios],
        **{f"{s}_seconds": round(median(t[i][1] for t in turns), 3) for i, s in enumerate(SIDES)},
        "ours_peak_mb": turns[-1][1][2],
        "check": checks[-1],
        **{key: getattr(race, key) for key in ("against", "work", "must", "aim")},
        "hardware": hardware(),
    }


def _can_run(name: str, asked_for: bool) -> bool:
    """A race that lacks another program is left out with a warning, unless it was asked for."""
    try:
        for require in find_race(name).needs:
            require()
    except UnavailableError as error:
        if asked_for:
            raise
        print(f"warning: {name} is left out: {error}", file=sys.stderr)
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"among {', '.join(RACES)}")
    parser.add_argument("--workspace", type=Path, default=Path())
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if unknown := set(args.names) - set(RACES):
        parser.error(f"no benchmark is called {min(unknown)}")
    quieten_libraries()
    os.environ.setdefault("TQDM_DISABLE", "1")
    with plain_errors():
        if not args.workspace.is_dir():
            raise InputError(args.workspace, "there is no such workspace")
        with chdir(args.workspace):
            names = [name for name in args.names or RACES if _can_run(name, bool(args.names))]
        for name in names:
            with chdir(args.workspace):
                found = measure(name, args.repeats)
            print(f"{name}: {found['ratio']}x, of {found['ratios']}; {found['check']}", flush=True)
            results = (read_json(RESULTS) if RESULTS.exists() else {}) | {name: found}
            write_json(RESULTS, {each: results[each] for each in RACES if each in results})
        results_page.main()


if __name__ == "__main__":
    main()
