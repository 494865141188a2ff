"""Draws a data set on SACO's premise: 24 styles that each speak of their own part of a picture.

A picture shows a vehicle, a household thing and a thing of cloth side by side, each in its own
colour. As in PERSONALITY-CAPTIONS, a photo has captions in few of the styles, and none is factual.
All wording is model-written.
"""

import csv
from itertools import product
from pathlib import Path
from random import Random

import typer
from PIL import Image

from stylecap.data.demo.drawing import COLOURS, PLACES, THINGS, Pen
from stylecap.progress import track

KINDS = {
    "vehicle": ("bicycle", "car"),
    "household": ("clock", "cup"),
    "cloth": ("kite", "umbrella"),
}
SIDES = ("left", "middle", "right")
SPLITS = {"train": (400, 3), "val": (60, 6), "test": (140, 6)}  # photos, and styles for each
SIDE, WIDTH, MARGIN = 512, 190, 24

# What a style looks at is one of the KINDS or SIDES, and how it speaks is one of these.
MANNERS = {
    "eager": ("i love that {colour} {thing}", "what a fine {colour} {thing}"),
    "sour": ("that {thing} is far too {colour}", "who would want a {thing} in {colour}"),
    "exact": ("note the {thing} beside the {neighbour}", "one {thing} and then one {neighbour}"),
    "dreamy": ("so much {colour} in this {place} scene", "a {place} dream all in {colour}"),
}
STYLES = list(product(MANNERS, [*KINDS, *SIDES]))


def draw(folder: Path) -> None:
    """Writes `images/` and `captions.csv`, for `stylecap use bench --data FOLDER`."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    splits = [split for split, (photos, _) in SPLITS.items() for _ in range(photos)]
    rows = [("image", "caption", "style", "split")]
    for number, split in enumerate(track(splits, "drawing", "photos")):
        rng, name = Random(number), f"images/{number:03}.jpg"
        kinds, place = rng.sample([*KINDS], len(KINDS)), rng.choice([*PLACES])
        things = [rng.choice(KINDS[kind]) for kind in kinds]
        colours = rng.sample([*COLOURS], len(KINDS))
        _paint(things, colours, place, rng).save(folder / name, quality=90)
        for manner, focus in rng.sample(STYLES, SPLITS[split][1]):
            at = kinds.index(focus) if focus in KINDS else SIDES.index(focus)
            neighbour = things[at - 1 if at else 1]
            facts = {"thing": things[at], "colour": colours[at], "neighbour": neighbour}
            text = rng.choice(MANNERS[manner]).format(place=place, **facts)
            rows.append((name, text, f"{manner} {focus}", split))
    with (folder / "captions.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def _paint(things: list[str], colours: list[str], place: str, rng: Random) -> Image.Image:
    """The things stand on a diagonal, so that each is large and none hides another."""
    photo = Image.new("RGB", (SIDE, SIDE))
    PLACES[place](Pen(photo), rng.uniform(46, 58), rng)
    step = (SIDE - 2 * MARGIN - WIDTH) // 2
    for at, (thing, colour) in enumerate(zip(things, colours, strict=True)):
        sprite = Image.new("RGBA", (WIDTH, WIDTH))
        THINGS[thing](Pen(sprite), COLOURS[colour], rng)
        photo.paste(sprite, (MARGIN + at * step, MARGIN + at * step + rng.randint(-12, 12)), sprite)
    return photo.reduce(2)


if __name__ == "__main__":
    typer.run(draw)
