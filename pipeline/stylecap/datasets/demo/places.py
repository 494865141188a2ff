"""How each place is drawn. `horizon` is where the sky ends, from the top."""

from collections.abc import Callable
from random import Random

from stylecap.datasets.demo.pen import BLACK, WHITE, Colour, Pen, mix

SKY, HAZE = (105, 165, 230), (205, 228, 245)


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
