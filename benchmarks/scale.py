"""How time, memory and disk grow with the data. Writes results/scale.json and the docs' tables.

    python -m benchmarks.scale [growth] [full]

`growth` runs every stage on the demo at 40 and at 400 photos, with one epoch for each phase (two
for SACO, so that it rebuilds its index). `full` runs `prepare`, `index` and a stretch of SACO's
training on made-up data of PERSONALITY-CAPTIONS' shape. Both use one thread and an empty cache.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks import results_page
from benchmarks.speed import RESULTS, peak_megabytes
from stylecap import paths
from stylecap.store.cache import cache_root
from stylecap.store.files import read_json, write_json, write_text
from stylecap.store.grids import write_grids
from stylecap.store.manifest import read_photos
from stylecap.store.objects import Detections, write_objects
from stylecap.store.params import load_params
from stylecap.ui.cli.init import init
from stylecap.ui.cli.overlay import ParamsFile, read_presets

SCALE = RESULTS.with_name("scale.json")
SIZES = (40, 400)
PHASES = ("saco_finetune", "updown", "memcap_pretrain", "memcap_train", "memcap_finetune", "judge")
SPLITS = {"train": 186_858, "val": 500, "test": 500}
STYLES, WORDS, CLASSES, WIDTH, STEPS = 215, 20_000, 80, 16, 30

STRETCH = f"""
import runpy, sys
from stylecap.saco.train import SacoTraining
steps = iter(range({STEPS} - 1))
SacoTraining.after_step = lambda *_: next(steps, None) is None and sys.exit(0)
sys.argv[1:] = ["saco"]
runpy.run_module("stages.train", run_name="__main__")
"""


@contextmanager
def workspace(**settings: Any) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        with redirect_stdout(io.StringIO()):
            init(Path())
        overlay(settings)
        yield


def overlay(settings: dict[str, Any]) -> None:
    params = ParamsFile(paths.PARAMS)
    params.overlay(settings)
    write_text(paths.PARAMS, params.text())


def timed(arguments: Sequence[str]) -> dict[str, float]:
    """The CPU time and the peak memory of one stage, its Java included."""
    environment = os.environ | {"STYLECAP_CACHE": "cache", "OMP_NUM_THREADS": "1"}
    process = subprocess.Popen([sys.executable, *arguments], env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(arguments)} failed")
    return {"seconds": round(usage.ru_utime + usage.ru_stime, 1), "mb": peak_megabytes(usage)}


def growth() -> dict[str, Any]:
    from dvc.repo import Repo
    from networkx import dfs_postorder_nodes

    found: dict[str, Any] = {}
    brief = {phase: {"epochs": 1} for phase in PHASES} | {"saco_train": {"epochs": 2}}
    for photos in SIZES:
        with workspace(demo={"photos": photos}, **brief):
            Path("cache").mkdir()
            Path("cache/models").symlink_to(cache_root() / "models")  # so no download is timed
            for stage in dfs_postorder_nodes(Repo().index.graph):
                found.setdefault(stage.name.split("@")[0], []).append(timed(stage.cmd.split()[1:]))
    return {"photos": SIZES, "stages": found}


def full() -> dict[str, Any]:
    with workspace(**read_presets(["cpu"])[0]):
        place = {"sources": ["personality_captions"], "root": str(Path("made-up").resolve())}
        overlay({"data": place, "saco_train": {"anchor_share": 1.0}})
        rng = np.random.default_rng(0)
        make_up_records(Path("made-up"), rng)
        found = {"prepare": timed(["-m", "stages.prepare"])}
        make_up_features(rng)
        found["index"] = timed(["-m", "stages.index"])
        found[f"saco_train: mining every triplet, and {STEPS} steps"] = timed(["-c", STRETCH])
    return found


def make_up_records(root: Path, rng: np.random.Generator) -> None:
    (root / "yfcc_images").mkdir(parents=True)
    for split, count in SPLITS.items():
        words, records = rng.zipf(1.2, (count, 11)) % WORDS, []
        for number, own in enumerate(words.tolist()):
            name = f"b{rng.bytes(15).hex()}"
            noise = Image.frombytes("L", (16, 16), rng.bytes(16 * 16))  # copies would share a split
            noise.save(root / f"yfcc_images/{name}.jpg")
            comment, style = " ".join(f"w{word}" for word in own), f"Trait {number % STYLES}"
            records.append({"personality": style, "comment": comment, "image_hash": name})
        (root / f"{split}.json").write_text(json.dumps(records))


def make_up_features(rng: np.random.Generator) -> None:
    ids = [photo.id for photo in read_photos(paths.PHOTOS)]
    grids = (rng.standard_normal((49, WIDTH)).astype(np.float16) for _ in ids)
    made = load_params().features.model_dump()
    write_grids(paths.GRIDS, ids, [False] * len(ids), 0, grids, made)
    classes = rng.zipf(1.5, (len(ids), 3)) % CLASSES
    scores, boxes = np.ones(3, np.float32), np.zeros((3, 4), np.float32)
    found = (Detections([f"class {n}" for n in own], scores, boxes) for own in classes.tolist())
    write_objects(paths.DETECTIONS, ids, found, 3, {})


def main() -> None:
    parts = {"growth": growth, "full": full}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="growth | full")
    for name in parser.parse_args().parts or parts:
        found = parts[name]()
        write_json(SCALE, (read_json(SCALE) if SCALE.exists() else {}) | {name: found})
    results_page.main()


if __name__ == "__main__":
    main()
