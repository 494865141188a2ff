"""Drawing in a square of 100 by 100 units, whatever the image's size in pixels."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

Colour = tuple[int, int, int]

BLACK, WHITE, GREY = (28, 28, 32), (248, 248, 244), (150, 152, 158)


def mix(first: Colour, second: Colour, share: float) -> Colour:
    """`first`, with `share` of it replaced by `second`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


class Pen:
    """Each shape takes its colour, then x, y, x, y... with y growing downwards."""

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
