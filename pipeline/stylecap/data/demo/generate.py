"""The `demo` stage: a folder of drawn photos or clips, and a table of model-written captions."""

import csv
from dataclasses import asdict
from pathlib import Path
from random import Random

import av
from PIL import Image

from stylecap.config import DemoSettings, Language, Media
from stylecap.data.demo.chinese import CHINESE
from stylecap.data.demo.drawing import THINGS, Scene, choose_scene, paint
from stylecap.data.demo.english import ENGLISH
from stylecap.data.demo.grammar import Grammar
from stylecap.progress import track
from stylecap.store.files import atomic, write_json
from stylecap.store.manifest import FACTUAL

FACTUAL_CAPTIONS = 3
GRAMMARS = {"en": ENGLISH, "zh": CHINESE}

# Each thing's photos take these in turn: 70% train, 10% validation, 20% test.
SPLITS = ("train", "test", "val", "train", "train", "train", "test", "train", "train", "train")

RATE, FRAMES = 8, 16  # of a clip: its frames a second, and its frames in all
PAN = 16  # pixels by which the camera moves in a clip


def draw_demo(
    settings: DemoSettings, folder: Path, language: Language = "en", media: Media = "photos"
) -> None:
    """Writes `images/`, `captions.csv`, and in `things.json` what each photo shows.

    Each photo has a seed of its own, so asking for more leaves the first ones as they were.
    """
    rows = [("image", "caption", "style", "split")]
    truth = {}
    for index in track(range(settings.photos), "demo", "photos"):
        rng = Random(f"{settings.seed}/{index}")
        turn, thing = divmod(index, len(THINGS))
        scene = choose_scene([*THINGS][thing], rng)
        filmed = media == "clips" or (media == "both" and turn % 2 == 1)
        name, split = f"{index + 1:04d}.{'mp4' if filmed else 'jpg'}", SPLITS[turn % len(SPLITS)]
        photo, captions = paint(scene, rng), _captions(scene, GRAMMARS[language], rng)
        with atomic(folder / "images" / name) as scratch:
            if filmed:
                write_clip(photo, scratch, rng)
            else:
                photo.save(scratch, "JPEG", quality=90)
        rows += [(f"images/{name}", text, style, split) for style, text in captions]
        truth[name] = asdict(scene) | {"split": split}

    with (
        atomic(folder / "captions.csv") as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        csv.writer(file, lineterminator="\n").writerows(rows)
    write_json(folder / "things.json", truth)


def _captions(scene: Scene, grammar: Grammar, rng: Random) -> list[tuple[str, str]]:
    """Each caption's style and text: several different factual ones, then one in each style."""
    factual: list[str] = []
    while len(factual) < FACTUAL_CAPTIONS:
        if (text := grammar.describe(scene, FACTUAL, rng)) not in factual:
            factual.append(text)
    stylized = [(style, grammar.describe(scene, style, rng)) for style in grammar.styles]
    return [(FACTUAL, text) for text in factual] + stylized


def write_clip(photo: Image.Image, path: Path, rng: Random) -> None:
    """Writes a drawn photo as a clip, in which the camera moves slowly across it."""
    side, top = photo.width - PAN, rng.randint(0, PAN)
    lefts = [round(PAN * n / (FRAMES - 1)) for n in range(FRAMES)][:: rng.choice([1, -1])]
    with av.open(str(path), "w", format="mp4") as container:
        stream = container.add_stream("mpeg4", RATE)
        stream.width = stream.height = side
        stream.bit_rate = 400_000
        stream.thread_count = 1  # one thread gives the same bytes anywhere
        for left in lefts:
            view = photo.crop((left, top, left + side, top + side))
            container.mux(stream.encode(av.VideoFrame.from_image(view)))
        container.mux(stream.encode(None))
