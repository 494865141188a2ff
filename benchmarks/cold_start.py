"""Times `stylecap caption` from its start to its end, and writes cold_start.json.

    python -m benchmarks.cold_start [--workspace DIR] [--photos 16]

Each model captions one photo, and then a folder, in one style and in a new process. The models'
files are already downloaded. The SACO is the untrained one of the race `best_caption`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.races.race import photo_files, prepared_data
from benchmarks.speed import RESULTS, hardware, peak_megabytes
from stylecap.console import plain_errors, quieten_libraries
from stylecap.store.files import write_json

COMMAND = sys.executable, "-c", "from stylecap.ui.cli.main import main; main()", "caption"


def save_saco(folder: Path) -> str:
    """Returns a style. It runs in another process, since a child's peak starts at its parent's."""
    from benchmarks.races.best_caption import save_model

    quieten_libraries()
    return save_model(folder)[-1]


def measure(photos: Path, count: int, options: Sequence[str]) -> dict[str, float]:
    start = time.perf_counter()
    process = subprocess.Popen([*COMMAND, str(photos), *options], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"`stylecap caption {photos} {' '.join(options)}` failed")
    return {
        "photos": count,
        "seconds": round(seconds, 1),
        "seconds_a_photo": round(seconds / count, 2),
        "peak_mb": peak_megabytes(usage),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workspace", type=Path, default=Path())
    parser.add_argument("--photos", type=int, default=16, help="in the folder")
    args = parser.parse_args()
    with plain_errors(), chdir(args.workspace), TemporaryDirectory() as scratch:
        prepared_data()
        folder, model = Path(scratch, "photos"), Path(scratch, "saco")
        folder.mkdir()
        model.mkdir()
        first, *_ = (shutil.copy(file, folder) for file in photo_files(args.photos))
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            style = pool.submit(save_saco, model).result()
        systems = {
            "voice": ["--voice", "romantic"],
            "saco_best": ["--model", str(model), "--style", style],
        }
        found = {
            name: {
                "one_photo": measure(Path(first), 1, options),
                "folder": measure(folder, args.photos, options),
            }
            for name, options in systems.items()
        }
    print(json.dumps(found, indent=2))
    write_json(RESULTS.with_name("cold_start.json"), found | {"hardware": hardware()})


if __name__ == "__main__":
    main()
