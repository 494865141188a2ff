"""Draws the demo's photos. Each shows one thing, in some colour and size, in some place."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from PIL import Image, ImageDraw, ImageOps

SIDE = 256
SUPERSAMPLING = 2
WIDTHS = {"small": (0.44, 0.52), "large": (0.68, 0.78)}  # as shares of the photo's

Colour = tuple[int, int, int]

BLACK, WHITE, GREY = (28, 28, 32), (248, 248, 244), (150, 152, 158)
SKY, HAZE = (105, 165, 230), (205, 228, 245)
GLASS, WOOD = (70, 100, 125), (105, 68, 40)

COLOURS: dict[str, Colour] = {
    "red": (205, 35, 40),
    "orange": (240, 125, 25),
    "yellow": (240, 205, 35),
    "green": (35, 145, 65),
    "blue": (35, 80, 200),
    "purple": (125, 55, 170),
    "pink": (240, 115, 175),
}


@dataclass(frozen=True)
class Scene:
    """All that is true of a demo photo."""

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


def mix(first: Colour, second: Colour, share: float) -> Colour:
    """`first`, with `share` of it replaced by `second`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


class Pen:
    """Draws in a square of 100 by 100 units, whatever the image's size in pixels.

    Each shape takes its colour, then x, y, x, y... with y growing downwards.
    """

    def __init__(self, image: Image.Image) -> None:
        self._draw = ImageDraw.Draw(image)
        self._unit = image.width / 100

    def box(self, colour: Colour, *corners: float, radius: float = 0) -> None:
        self._draw.rounded_rectangle(self._pixels(corners), round(radius * self._unit), colour)

    def oval(self, colour: Colour, *corners: float) -> None:
        self._draw.ellipse(self._pixels(corners), colour)

    def disc(self, colour: Colour, x: float, y: float, radius: float) -> None:
        self.oval(colour, x - radius, y - radius, x + radius, y + radius)

    def polygon(self, colour: Colour, *points: float) -> None:
        self._draw.polygon(self._pixels(points), colour)

    def line(self, colour: Colour, *points: float, width: float) -> None:
        self._draw.line(self._pixels(points), colour, self._width(width), joint="curve")

    def arc(self, colour: Colour, *corners: float, degrees: tuple[int, int], width: float) -> None:
        self._draw.arc(self._pixels(corners), *degrees, colour, self._width(width))

    def _pixels(self, units: Sequence[float]) -> list[float]:
        return [round(value * self._unit) for value in units]

    def _width(self, units: float) -> int:
        return max(1, round(units * self._unit))


# How each place is drawn. `horizon` is where the sky ends, from the top.


def beach(pen: Pen, horizon: float, rng: Random) -> None:
    _fade(pen, SKY, HAZE, 0, horizon)
    _clouds(pen, rng)
    _fade(pen, (30, 105, 165), (85, 190, 200), horizon - 6, horizon + 10)
    _fade(pen, (210, 188, 140), (238, 218, 170), horizon + 10, 100)
    for x in range(-4, 100, 8):
        pen.oval(WHITE, x, horizon + 9, x + rng.uniform(9, 14), horizon + rng.uniform(10.5, 12))
    _specks(pen, (185, 160, 115), horizon + 13, rng)


def field(pen: Pen, horizon: float, rng: Random) -> None:
    _fade(pen, SKY, HAZE, 0, horizon)
    _clouds(pen, rng)
    for _ in range(3):
        x = rng.uniform(0, 100)
        pen.oval((115, 160, 115), x - 45, horizon - rng.uniform(4, 11), x + 45, horizon + 15)
    _fade(pen, (150, 195, 100), (110, 170, 70), horizon, 100)
    for _ in range(150):
        x, y = rng.uniform(0, 100), rng.uniform(horizon + 4, 100)
        pen.line((80, 140, 55), x, y, x + rng.uniform(-1, 1), y - 2.5, width=0.4)


def snow(pen: Pen, horizon: float, rng: Random) -> None:
    _fade(pen, (165, 178, 198), (215, 222, 232), 0, horizon)
    for _ in range(4):
        x, peak = rng.uniform(0, 100), horizon - rng.uniform(16, 30)
        pen.polygon((135, 148, 170), x - 32, horizon, x, peak, x + 32, horizon)
        slope = 32 * 7 / (horizon - peak)
        pen.polygon(WHITE, x - slope, peak + 7, x, peak, x + slope, peak + 7, x, peak + 5)
    _fade(pen, (222, 230, 242), (250, 251, 255), horizon, 100)
    _specks(pen, (255, 255, 255), 0, rng)


def street(pen: Pen, horizon: float, rng: Random) -> None:
    _fade(pen, (15, 18, 50), (60, 58, 105), 0, horizon)
    for left in range(-rng.randrange(12), 100, 17):
        roof = round(horizon - rng.uniform(16, 42))
        pen.box(mix((62, 62, 82), BLACK, rng.uniform(0, 0.5)), left, roof, left + 16, horizon)
        for y in range(roof + 3, round(horizon) - 4, 6):
            for x in (left + 2, left + 7, left + 12):
                pen.box(rng.choice(((235, 210, 130), (35, 36, 52))), x, y, x + 2, y + 3)
    _fade(pen, (88, 88, 98), (118, 118, 126), horizon, 100)
    pen.box((140, 140, 145), 0, horizon, 100, horizon + 3)
    for x in range(-rng.randrange(20), 100, 24):
        pen.box((215, 215, 205), x, horizon + 22, x + 12, horizon + 23.2)


def _fade(pen: Pen, first: Colour, last: Colour, top: float, bottom: float) -> None:
    bands = 24
    height = (bottom - top) / bands
    for band in range(bands):
        y = top + band * height
        pen.box(mix(first, last, band / bands), 0, y, 100, y + height)


def _clouds(pen: Pen, rng: Random) -> None:
    for _ in range(rng.randrange(3)):
        x, y = rng.uniform(0, 100), rng.uniform(5, 25)
        for puff in range(-8, 9, 4):
            pen.oval(
                mix(WHITE, HAZE, 0.5), x + puff - 6, y - rng.uniform(2, 5), x + puff + 6, y + 2
            )


def _specks(pen: Pen, colour: Colour, top: float, rng: Random) -> None:
    for _ in range(90):
        pen.disc(colour, rng.uniform(0, 100), rng.uniform(top, 100), rng.uniform(0.2, 0.6))


PLACES: dict[str, Callable[[Pen, float, Random], None]] = {
    place.__name__: place for place in (beach, field, snow, street)
}


# How each thing is drawn. All are COCO classes, so that a real detector has names for them.


def bicycle(pen: Pen, colour: Colour, rng: Random) -> None:
    for x in (21, 79):
        for turn in range(16):
            pen.line(GREY, x, 78, *_towards(x, 78, turn / 16, 19), width=0.5)
        pen.arc(BLACK, x - 20, 58, x + 20, 98, degrees=(0, 360), width=2.6)
    bar = rng.uniform(52, 62)
    pen.line(colour, 21, 78, 38, 52, 46, 79, 21, 78, width=3.2)
    pen.line(colour, 40, bar, 70, 50, 46, 79, width=4)
    pen.line(colour, 68, 43, 79, 78, width=3.4)
    pen.line(BLACK, 38, 52, 36, 45, width=2)
    pen.oval(BLACK, 28, 42, 44, 47)
    pen.line(BLACK, 68, 44, 66, 37, 74, 35, 77, 39, width=2)
    pen.disc(BLACK, 46, 79, 4.5)
    pen.line(BLACK, 46, 79, 51, 88, 56, 88, width=1.6)


def car(pen: Pen, colour: Colour, rng: Random) -> None:
    roof = rng.uniform(50, 55)
    pen.polygon(colour, 12, 71, 24, roof + 3, 32, roof, 56, roof, 63, roof + 2, 77, 70)
    pen.polygon(GLASS, 20, 68, 27, roof + 5, 33, roof + 3, 43, roof + 3, 43, 68)
    pen.polygon(GLASS, 46, 68, 46, roof + 3, 56, roof + 3, 61, roof + 5, 71, 68)
    pen.polygon(colour, 3, 70, 76, 68, 94, 73, 99, 79, 99, 90, 1, 89, 1, 78)
    pen.box(mix(colour, BLACK, 0.5), 1, 86, 99, 91, radius=2)
    pen.line(mix(colour, BLACK, 0.5), 44.5, 68, 44.5, 86, 70, 86, 72, 69, width=0.6)
    for x in (26, 48):
        pen.box(GREY, x, 72, x + 5, 73.4)
    pen.oval(WHITE, 90, 74, 98, 79)
    pen.box((150, 20, 20), 1, 73, 7, 78, radius=1)
    _wheels(pen, 22, 79, radius=9.5)


def clock(pen: Pen, colour: Colour, rng: Random) -> None:
    pen.box(BLACK, 46, 70, 54, 97)
    pen.box(BLACK, 36, 94, 64, 99, radius=2)
    pen.disc(colour, 50, 41, 39)
    pen.disc(BLACK, 50, 41, 30)
    pen.disc(WHITE, 50, 41, 29)
    for minute in range(60):
        inner, width = (26, 0.4) if minute % 5 else (21, 1.8)
        ends = (*_towards(50, 41, minute / 60, inner), *_towards(50, 41, minute / 60, 27.5))
        pen.line(BLACK, *ends, width=width)
    hours = rng.uniform(0, 12)
    pen.line(BLACK, 50, 41, *_towards(50, 41, hours / 12, 15), width=2.6)
    pen.line(BLACK, 50, 41, *_towards(50, 41, hours, 23), width=1.6)
    pen.disc(BLACK, 50, 41, 2.2)


def cup(pen: Pen, colour: Colour, rng: Random) -> None:
    top = rng.uniform(22, 32)
    pen.arc(mix(colour, BLACK, 0.15), 55, top + 18, 95, 84, degrees=(0, 360), width=7)
    pen.oval(colour, 12, 80, 72, 98)
    pen.box(colour, 12, top + 9, 72, 89)
    pen.box(mix(colour, WHITE, 0.45), 19, top + 20, 23, 88, radius=2)
    pen.oval(WHITE, 12, top, 72, top + 18)
    pen.oval((70, 40, 22), 16, top + 5, 68, top + 16.5)


def kite(pen: Pen, colour: Colour, rng: Random) -> None:
    sway = rng.uniform(0, math.tau)
    tail = [
        (42 - step * 1.6 + 4 * math.sin(sway + step / 2), 68 + step * 1.5) for step in range(20)
    ]
    pen.line(colour, 42, 68, *(value for point in tail for value in point), width=1.4)
    pen.line(GREY, 56, 30, 95, 99, width=0.5)
    pen.polygon(colour, 64, 1, 88, 34, 42, 70, 28, 18)
    pen.polygon(mix(colour, WHITE, 0.5), 64, 1, 88, 34, 56, 26)
    pen.polygon(mix(colour, BLACK, 0.3), 42, 70, 28, 18, 56, 26)
    for x, y in tail[4::5]:
        pen.polygon(colour, x - 4, y - 3, x + 4, y + 3, x + 4, y - 3, x - 4, y + 3)


def umbrella(pen: Pen, colour: Colour, rng: Random) -> None:
    top = rng.uniform(6, 14)
    pen.line(BLACK, 50, top - 5, 50, 91, width=1.8)
    pen.arc(WOOD, 37, 84, 51.4, 98, degrees=(0, 180), width=3)
    ribs = (1, 14, 37, 63, 86, 99)
    for panel, shade in enumerate((0.25, 0.0, 0.12, 0.0, 0.25)):
        left, right = ribs[panel : panel + 2]
        steps = [step / 10 for step in range(11)]
        outline = [_rib(left, top, step) for step in steps]
        outline += [(left + (right - left) * s, 46 - 4 * math.sin(math.pi * s)) for s in steps]
        outline += [_rib(right, top, step) for step in reversed(steps)]
        pen.polygon(mix(colour, BLACK, shade), *(value for point in outline for value in point))


def _rib(end: float, top: float, along: float) -> tuple[float, float]:
    angle = along * math.pi / 2
    return 50 + (end - 50) * math.sin(angle), 46 - (46 - top) * math.cos(angle)


def _wheels(pen: Pen, *axles: float, radius: float) -> None:
    for x in axles:
        pen.disc(BLACK, x, 98 - radius, radius)
        pen.disc(GREY, x, 98 - radius, radius * 0.58)
        for spoke in range(5):
            end = _towards(x, 98 - radius, spoke / 5, radius * 0.55)
            pen.line(WHITE, x, 98 - radius, *end, width=1)


def _towards(x: float, y: float, turns: float, distance: float) -> tuple[float, float]:
    """The point at `distance` from (x, y), `turns` clockwise from straight up."""
    return x + distance * math.sin(math.tau * turns), y - distance * math.cos(math.tau * turns)


THINGS: dict[str, Callable[[Pen, Colour, Random], None]] = {
    thing.__name__: thing for thing in (bicycle, car, clock, cup, kite, umbrella)
}
