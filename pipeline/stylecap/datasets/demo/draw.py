"""The `demo` stage: a folder of drawn photos and a table of model-written captions."""

import csv
from dataclasses import asdict
from pathlib import Path
from random import Random

from stylecap.datasets.demo.scene import Scene, choose_scene, paint
from stylecap.datasets.demo.settings import DemoSettings
from stylecap.datasets.demo.things import THINGS
from stylecap.datasets.demo.wording import STYLES, describe
from stylecap.progress import track
from stylecap.store.files import atomic, write_json
from stylecap.store.manifest import FACTUAL

FACTUAL_CAPTIONS = 3

# Each thing's photos take these in turn: 70% train, 10% validation, 20% test.
SPLITS = ("train", "test", "val", "train", "train", "train", "test", "train", "train", "train")


def draw_demo(settings: DemoSettings, folder: Path) -> None:
    """Writes `images/`, `captions.csv`, and in `things.json` what each photo shows.

    Each photo has a seed of its own, so asking for more leaves the first ones as they were.
    """
    rows = [("image", "caption", "style", "split")]
    truth = {}
    for index in track(range(settings.photos), "demo", "photos"):
        rng = Random(f"{settings.seed}/{index}")
        turn, thing = divmod(index, len(THINGS))
        scene = choose_scene([*THINGS][thing], rng)
        name, split = f"{index + 1:04d}.jpg", SPLITS[turn % len(SPLITS)]
        with atomic(folder / "images" / name) as scratch:
            paint(scene, rng).save(scratch, "JPEG", quality=90)
        rows += [(f"images/{name}", text, style, split) for style, text in _captions(scene, rng)]
        truth[name] = asdict(scene) | {"split": split}

    with (
        atomic(folder / "captions.csv") as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file, lineterminator="\n").writerows(rows)
    write_json(folder / "things.json", truth)


def _captions(scene: Scene, rng: Random) -> list[tuple[str, str]]:
    """Style and text: different factual captions, then one in each style."""
    factual: list[str] = []
    while len(factual) < FACTUAL_CAPTIONS:
        if (text := describe(scene, FACTUAL, rng)) not in factual:
            factual.append(text)
    stylized = [(style, describe(scene, style, rng)) for style in STYLES]
    return [(FACTUAL, text) for text in factual] + stylized
