"""The pictures of the report and the app.

Photos and attention maps become data URIs, so that a page needs no other file. Curves, trees and
scene graphs are laid out here as boxes and lines, which templates/figures.html turns into SVG.
"""

import base64
import io
import math
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from stylecap.console import printable
from stylecap.errors import InputError
from stylecap.store.media import middle, open_media
from stylecap.text.scene_graph import SceneGraph

LEFT, RIGHT, TOP, BOTTOM = 44, 232, 10, 104  # of a chart's plot, in a 240 x 126 box
LETTER, PADDING, GAP, ROW, INDENT = 7.4, 16, 26, 34, 4
TREE_ROW, SWING = 28, 14  # between two words, and between an arc and those inside it
DARKEST = 0.15


def open_picture(path: Path) -> Image.Image:
    """Opens a photo, or draws plain grey if it is not on this machine, as after `dvc pull`."""
    try:
        return middle(open_media(path))
    except InputError:
        return Image.new("RGB", (64, 64), "#c8c8c8")


def as_uri(picture: Image.Image, side: int) -> str:
    picture, data = picture.copy(), io.BytesIO()
    picture.thumbnail((side, side))
    picture.save(data, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(data.getvalue()).decode()}"


def attention_map(
    picture: Image.Image, weights: Sequence[float], most: float, margin: float
) -> Image.Image:
    """Draws the square that the backbone saw, each cell brighter as its weight nears `most`."""
    side, edge = 224, round(112 * (margin - 1))
    square = picture.resize((side + 2 * edge,) * 2).crop((edge, edge, side + edge, side + edge))
    cells = np.reshape(weights, (math.isqrt(len(weights)), -1)).astype(np.float32) / max(most, 1e-9)
    light = np.asarray(Image.fromarray(cells).resize(square.size, Image.Resampling.BICUBIC))
    light = DARKEST + (1 - DARKEST) * light.clip(0, 1) ** 0.5
    return Image.fromarray((np.asarray(square) * light[..., None]).astype(np.uint8))


def chart(points: Sequence[Sequence[float]]) -> dict[str, Any]:
    steps, values = zip(*points, strict=True)
    last, low, high = max(*steps, 1), min(values), max(values)

    def place(step: float, value: float) -> tuple[float, float]:
        height = (value - low) / (high - low) if high > low else 0.5
        return round(LEFT + (RIGHT - LEFT) * step / last, 1), round(
            BOTTOM - (BOTTOM - TOP) * height, 1
        )

    places = [place(*point) for point in points]
    return {"places": places, "low": f"{low:.3g}", "high": f"{high:.3g}", "steps": max(steps)}


def graph_view(graph: SceneGraph) -> dict[str, Any]:
    """Gives a graph by name and by number too, since two objects may share a name."""
    numbered = [graph.attributes, graph.relations]
    return graph.named() | {"numbered": [list(map(list, part)) for part in numbered]}


def graph(view: Mapping[str, Any]) -> dict[str, Any]:
    """Objects stand in a column, attributes to their right, and relations swing out to the left."""
    names, (attributes, relations) = view["objects"], view["numbered"]
    qualities = defaultdict(list)
    for owner, quality in attributes:
        qualities[owner].append(quality)
    # Each relation gets a row of its own, under the higher of its two objects.
    rows: list[tuple[str, int]] = []
    for number in range(len(names)):
        rows.append(("object", number))
        rows += [("relation", k) for k, (a, _, b) in enumerate(relations) if min(a, b) == number]
    y = {row: ROW * i + ROW // 2 for i, row in enumerate(rows)}
    column = INDENT + max((_width(label) + GAP for _, label, _ in relations), default=0)

    boxes, links = [], []
    for number, name in enumerate(names):
        level, x = y["object", number], column + _width(name)
        boxes.append(_box("object", name, column, level))
        if number in qualities:
            links.append({"path": f"M{x},{level}h{GAP // 2}", "arrow": False})
            boxes.append(_box("attribute", ", ".join(qualities[number]), x + GAP // 2, level))
    for k, (start, label, end) in enumerate(relations):
        level, middle = y["relation", k], INDENT + _width(label) // 2
        boxes.append(_box("relation", label, INDENT, level))
        source, target = y["object", start], y["object", end]
        enter, leave = (level + (11 if other > level else -11) for other in (source, target))
        links.append(
            {"path": f"M{column},{source}Q{middle},{source} {middle},{enter}", "arrow": False}
        )
        links.append(
            {"path": f"M{middle},{leave}Q{middle},{target} {column - 2},{target}", "arrow": True}
        )
    width = max((box["x"] + box["width"] for box in boxes), default=0) + INDENT
    return {"boxes": boxes, "links": links, "width": width, "height": ROW * len(rows)}


def tree(tokens: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Words stand in a column, in their order. An arc on the left leads from a head to its word."""
    arcs = [(token["head"] - 1, n) for n, token in enumerate(tokens) if token["head"]]
    depths: dict[tuple[int, int], int] = {}
    for arc in sorted(arcs, key=lambda arc: max(arc) - min(arc)):
        inside = (
            d for other, d in depths.items() if max(other) > min(arc) and min(other) < max(arc)
        )
        depths[arc] = 1 + max(inside, default=0)
    column = INDENT + SWING * max(depths.values(), default=0) + 8
    y = [TREE_ROW * n + TREE_ROW // 2 for n in range(len(tokens))]
    links = []
    for (head, word), depth in depths.items():
        start = y[head] + (6 if word > head else -6)  # clear of the arrow that ends at the head
        turn = column - 6 - SWING * depth
        links.append({"path": f"M{column},{start}H{turn}V{y[word]}L {column - 2},{y[word]}"})
    boxes: list[dict[str, Any]] = [
        _box("cut" if token["style"] else "word", token["word"], column, level)
        | {"note": f"{token['relation']} · {token['upos']}"}
        for token, level in zip(tokens, y, strict=True)
    ]
    return {
        "boxes": boxes,
        "links": [link | {"arrow": True} for link in links],
        "width": max(column + box["width"] + _width(box["note"]) for box in boxes),
        "height": TREE_ROW * len(tokens),
    }


def _box(kind: str, text: str, x: int, y: int) -> dict[str, Any]:
    return {"kind": kind, "text": text, "x": x, "y": y, "width": _width(text)}


def _width(text: str) -> int:
    cells = sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in printable(text))
    return round(LETTER * cells + PADDING)
