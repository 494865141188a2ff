"""A scene, which is all that is true of a demo photo, and the photo itself."""

from dataclasses import dataclass
from random import Random

from PIL import Image, ImageOps

from stylecap.datasets.demo.pen import Pen
from stylecap.datasets.demo.places import PLACES
from stylecap.datasets.demo.things import COLOURS, THINGS

SIDE = 256
SUPERSAMPLING = 2
WIDTHS = {"small": (0.44, 0.52), "large": (0.68, 0.78)}  # as shares of the photo's


@dataclass(frozen=True)
class Scene:
    thing: str
    colour: str
    place: str
    size: str


def choose_scene(thing: str, rng: Random) -> Scene:
    """Colour, place and size say nothing of the thing, so only its shape gives it away."""
    return Scene(thing, rng.choice([*COLOURS]), rng.choice([*PLACES]), rng.choice([*WIDTHS]))


def paint(scene: Scene, rng: Random) -> Image.Image:
    side = SIDE * SUPERSAMPLING
    photo = Image.new("RGB", (side, side))
    PLACES[scene.place](Pen(photo), rng.uniform(46, 58), rng)

    width = round(side * rng.uniform(*WIDTHS[scene.size]))
    thing = Image.new("RGBA", (width, width))
    THINGS[scene.thing](Pen(thing), COLOURS[scene.colour], rng)
    if rng.random() < 0.5:
        thing = ImageOps.mirror(thing)

    margin = side // 16  # what a centre crop cuts off
    left = rng.randint(margin, side - margin - width)
    bottom = round(side * rng.uniform(0.84, 0.93))
    top = rng.randint(margin, margin * 2) if scene.thing == "kite" else bottom - width
    photo.paste(thing, (left, top), thing)
    return photo.reduce(SUPERSAMPLING)
