"""Direct measures of what SACO's contrasts are for, on held-out triplets.

A triplet's score is its caption's log-probability given its photo and style, so a model that was
trained without the contrasts is measured in the same way.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from stylecap.batching import in_batches
from stylecap.progress import track
from stylecap.saco.model import Pass, Saco
from stylecap.store.cache import fixed_subset
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL, Caption, Request, Split
from stylecap.text.words import as_written

BATCH = 32
FEWEST_PHOTOS = 3  # of a style: a triplet's own, its twin's, and an unrelated one

Figures = dict[str, NDArray[np.floating]]


def probed_triplets(
    captions: Sequence[Caption], styles: Sequence[str], split: Split, size: int
) -> list[Caption]:
    """At most `size`, one for each photo and style, and stylized unless there are none such."""
    own = [c for c in captions if c.split == split and c.image and c.style in styles]
    own = [c for c in own if c.style != FACTUAL] or own
    distinct = {(c.image, c.style): c for c in own}
    chosen = [distinct[key] for key in fixed_subset(distinct, size)]
    by_style = ([c for c in chosen if c.style == style] for style in styles)
    return [c for some in by_style if len(some) >= FEWEST_PHOTOS for c in some]


@torch.no_grad()
def probe(network: Saco, triplets: Sequence[Caption], grids: Grids) -> Figures:
    """Each measure for each of the `probed_triplets`, from 0 to 1. A tie counts as half a win."""
    if not triplets:
        return {}
    own = [Request(str(c.image), c.style) for c in triplets]
    captions = [network.vocabulary.encode(as_written(c)) for c in triplets]
    twin = _next_of_the_style([style for _, style in own])

    def scores(requests: Sequence[Request]) -> NDArray[np.floating]:
        return _log_probabilities(network, requests, captions, grids)

    true, of_twin, of_third = (
        scores([own[row] for row in rows]) for rows in (np.arange(len(own)), twin, twin[twin])
    )
    # The commoner sentence would always win, so each counts for its lead over an unrelated photo.
    lead, wrong_lead = true - of_third, (of_twin - of_third)[twin.argsort()]
    figures = {"wrong_photo": _wins(true, of_twin), "wrong_caption": _wins(lead, wrong_lead)}
    if len(network.styles) > 1:
        restyled = _in_another_style(own, network.styles)
        figures["wrong_style"] = _wins(true, scores(restyled))
        if network.settings.encoder_layers:
            figures["attention_shift"] = _attention_shift(network, own, restyled, grids)
    return figures


def _next_of_the_style(styles: Sequence[str]) -> NDArray[np.int64]:
    twin = np.arange(len(styles))
    for style in set(styles):
        rows = np.flatnonzero(np.array(styles) == style)
        twin[rows] = np.roll(rows, -1)
    return twin


def _in_another_style(requests: Sequence[Request], styles: Sequence[str]) -> list[Request]:
    """The factual style is the rival only where there is no other, since it is so easily beaten."""
    rng, restyled = np.random.default_rng(0), []
    for photo, style in requests:
        rivals = [other for other in styles if other not in (style, FACTUAL)] or [FACTUAL]
        restyled.append(Request(photo, rivals[rng.integers(len(rivals))]))
    return restyled


def _log_probabilities(
    network: Saco, requests: Sequence[Request], captions: Sequence[Sequence[int]], grids: Grids
) -> NDArray[np.floating]:
    found = []
    batches = zip(in_batches(requests, BATCH), in_batches(captions, BATCH), strict=True)
    for some, texts in track(list(batches), "scoring triplets", "batches"):
        seen = Pass.of(network, some, texts, grids.of(some))
        _, targets, mask = seen.forced
        losses = F.cross_entropy(seen.logits().float(), targets[mask], reduction="none")
        found += [-float(own.sum()) for own in losses.split(mask.sum(dim=1).tolist())]
    return np.array(found)


def _attention_shift(
    network: Saco, own: Sequence[Request], restyled: Sequence[Request], grids: Grids
) -> NDArray[np.floating]:
    """The total variation distance between two styles' attention to the same photo's cells."""
    shifts = []
    for one, other in zip(in_batches(own, BATCH), in_batches(restyled, BATCH), strict=True):
        first, second = network.style_attention([*one, *other], grids.of(one)).float().chunk(2)
        shifts += ((first - second).abs().sum(dim=1) / 2).tolist()
    return np.array(shifts)


def _wins(true: NDArray[np.floating], wrong: NDArray[np.floating]) -> NDArray[np.floating]:
    return (np.sign((true - wrong).round(4)) + 1) / 2
