"""What the report shows of SACO alone: where each style looks, and what was mined."""

from collections.abc import Sequence
from typing import Any

from stylecap.saco.model import Saco
from stylecap.store.cache import fixed_subset
from stylecap.store.grids import Grids
from stylecap.store.manifest import Request
from stylecap.ui.report.parts import CaptionsByPhoto, ReportPart

PHOTOS, MOST_STYLES, MOST_EPOCHS = 4, 4, 4


def describe_saco(
    network: Saco, grids: Grids, written: CaptionsByPhoto, examples: Sequence[Any]
) -> ReportPart:
    epochs = sorted({note["epoch"] for note in examples})
    shown = {
        epochs[n * (len(epochs) - 1) // (MOST_EPOCHS - 1)]
        for n in range(MOST_EPOCHS * bool(epochs))
    }
    photos = fixed_subset(written, PHOTOS) if network.settings.encoder_layers else []
    return {
        "attention": {photo: _maps(network, grids, photo, written) for photo in photos},
        "backend": network.features.get("backend", "timm"),
        "mined": [note for note in examples if note["epoch"] in shown],
    }


def _maps(
    network: Saco, grids: Grids, photo: str, written: CaptionsByPhoto
) -> list[dict[str, Any]]:
    styles = list(dict.fromkeys([*written[photo], *network.styles]))[:MOST_STYLES]
    requests = [Request(photo, style) for style in styles]
    weights = network.style_attention(requests, grids.of(requests)).tolist()
    return [
        {"style": style, "text": written[photo].get(style), "weights": [round(w, 4) for w in own]}
        for style, own in zip(styles, weights, strict=True)
    ]
