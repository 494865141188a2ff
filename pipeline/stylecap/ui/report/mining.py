"""The table of what SACO mined in each epoch, and of its probes, for the report and `inspect`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stylecap.store.files import read_json

# Each column's key, title and meaning. An older run lacks some.
COLUMNS = (
    ("epoch", "epoch", "counted from 0"),
    ("anchors", "anchors", "triplets that were contrasted"),
    ("skipped", "skipped", "triplets with no tag or no positive"),
    ("p_positive", "P, positive", "Eq. 14's mean score of the positives"),
    ("p_hard", "P, hard", "that of each anchor's hardest negative"),
    ("p_easy", "P, easy", "that of its other negatives"),
    ("p_negative", "P, negative", "that of all the negatives"),
    ("threshold", "threshold", "what a negative should score below"),
    ("false_hard", "false, hard", "hardest negatives with the anchor's style and exactly its tags"),
    ("false_easy", "false, easy", "the same share of the other negatives"),
    ("style_negatives", "style negatives", "the anchor's own photo in another style"),
)
PROBES = (
    ("wrong_photo", "wrong photo", "how often a true triplet beats it; 50 is chance"),
    ("wrong_style", "wrong style", "how often a true triplet beats it; 50 is chance"),
    ("wrong_caption", "wrong caption", "how often a true triplet beats it; 50 is chance"),
    ("attention_shift", "attention shift", "the share of attention that another style moves"),
)
NOTHING_MINED = "Nothing was mined: SACO was trained without its contrasts."


def read_mining(epochs: Path, probes: Path) -> dict[str, Any]:
    return {"epochs": read_json(epochs), "probes": read_json(probes) if probes.exists() else {}}


def mining_table(mining: Mapping[str, Any]) -> dict[str, Any]:
    """Formats the figures that this run has as text."""
    epochs, probes = mining["epochs"], mining["probes"]
    columns = [column for column in COLUMNS if epochs and column[0] in epochs[0]]
    return {
        "columns": {title: meaning for _, title, meaning in columns},
        "rows": [[_figure(key, row[key]) for key, _, _ in columns] for row in epochs],
        "probes": [
            (title, f"{probes[key]:.1f}", why) for key, title, why in PROBES if key in probes
        ],
        "triplets": probes.get("triplets", 0),
    }


def _figure(key: str, value: float) -> str:
    if key.startswith("false_"):
        return f"{value:.1%}"
    return f"{value:.2f}" if key.startswith(("p_", "threshold")) else f"{value:,.0f}"
