"""How each thing is drawn. All are COCO classes, so that a real detector has names for them."""

import math
from collections.abc import Callable
from random import Random

from stylecap.datasets.demo.pen import BLACK, GREY, WHITE, Colour, Pen, mix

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
