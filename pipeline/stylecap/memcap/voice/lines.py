"""The lines of a workspace's captions that go into the memory."""

import logging
from collections.abc import Sequence

from stylecap.curation.ratings import best_rated
from stylecap.store.manifest import Caption
from stylecap.text.corpus import styles_to_learn
from stylecap.text.detokenize import as_written

log = logging.getLogger(__name__)


def lines_by_style(
    captions: Sequence[Caption], wanted: Sequence[str] | None, most: int | None
) -> dict[str, list[str]]:
    """Training text alone, sorted, with no trace of the photo that a line came with."""
    lines = {}
    for style in styles_to_learn(captions, wanted, with_factual=False):
        own = [c for c in captions if (c.style, c.split) == (style, "train")]
        if most and len(own) > most:
            log.info("`decompose.max_lines` keeps %d of %d `%s` lines", most, len(own), style)
        lines[style] = sorted(set(map(as_written, best_rated(own, most or len(own)))))
    return lines
