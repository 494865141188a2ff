"""Probes of what SACO's contrastive losses should teach, on held-out triplets. Not in the paper.

A triplet's score is its caption's log-probability given its photo and style, so a model that was
trained without those losses is measured in the same way. `wrong_photo`, `wrong_style` and
`wrong_caption` count how often a true triplet beats one with that part swapped.
`attention_shift` is the share of the encoder's attention that another style moves.
"""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from stylecap.batching import in_batches
from stylecap.progress import track
from stylecap.saco.model import Saco
from stylecap.saco.outputs import Pass
from stylecap.store.cache import fixed_subset
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL, Caption, Request, Split
from stylecap.text.words import as_written
from stylecap.train.run import TrainingRun

log = logging.getLogger(__name__)

BATCH = 32
MIN_PHOTOS = 3  # of a style: a triplet's own, a wrong one, and an unrelated one

Values = NDArray[np.floating]  # [triplets]


def probe_saco(
    network: Saco,
    captions: Sequence[Caption],
    grids: Grids,
    run: TrainingRun,
    micro_batch: int | None = None,
) -> dict[str, float]:
    """Each probe's mean on validation, x100, with no more than `micro_batch` triplets at a time."""
    triplets = probed_triplets(captions, network.styles, "val", run.settings.val_size)
    with run.autocast():
        found = probe(network, triplets, grids, min(BATCH, micro_batch or BATCH))
    means = {name: round(100 * float(values.mean()), 2) for name, values in found.items()}
    listed = ", ".join(f"{name} {mean:g}" for name, mean in means.items())
    log.info("%s: probes on validation: %s", run.name, listed or "too few photos")
    return means | {"triplets": len(triplets)}


def probed_triplets(
    captions: Sequence[Caption], styles: Sequence[str], split: Split, size: int
) -> list[Caption]:
    """At most `size` triplets, one for each photo and style, and stylized if there are such."""
    own = [c for c in captions if c.split == split and c.image and c.style in styles]
    own = [c for c in own if c.style != FACTUAL] or own
    distinct = {(c.image, c.style): c for c in own}
    chosen = [distinct[key] for key in fixed_subset(distinct, size)]
    by_style = ([c for c in chosen if c.style == style] for style in styles)
    return [c for some in by_style if len(some) >= MIN_PHOTOS for c in some]


@torch.no_grad()
def probe(
    network: Saco, triplets: Sequence[Caption], grids: Grids, batch_size: int = BATCH
) -> dict[str, Values]:
    """Each probe for each of the `probed_triplets`, from 0 to 1. A tie counts as half a win."""
    if not triplets:
        return {}
    own = [Request(str(c.image), c.style) for c in triplets]
    captions = [network.vocabulary.encode(as_written(c)) for c in triplets]
    next_row = _next_of_the_style([style for _, style in own])

    def scores(requests: Sequence[Request]) -> Values:
        return _log_probabilities(network, requests, captions, grids, batch_size)

    true, of_next, of_third = (
        scores([own[row] for row in rows])
        for rows in (np.arange(len(own)), next_row, next_row[next_row])
    )
    # The commoner of two captions would win on any photo, so `wrong_caption` compares how much
    # more likely each is on this photo than on an unrelated one.
    lead, wrong_lead = true - of_third, (of_next - of_third)[next_row.argsort()]
    found = {"wrong_photo": _wins(true, of_next), "wrong_caption": _wins(lead, wrong_lead)}
    if len(network.styles) > 1:
        restyled = _in_another_style(own, network.styles)
        found["wrong_style"] = _wins(true, scores(restyled))
        if network.settings.encoder_layers:
            found["attention_shift"] = _attention_shift(network, own, restyled, grids, batch_size)
    return found


def _next_of_the_style(styles: Sequence[str]) -> NDArray[np.int64]:
    """For each row, the next one of the same style, in a ring."""
    next_row = np.arange(len(styles))
    for style in set(styles):
        rows = np.flatnonzero(np.array(styles) == style)
        next_row[rows] = np.roll(rows, -1)
    return next_row


def _in_another_style(requests: Sequence[Request], styles: Sequence[str]) -> list[Request]:
    """The factual style is so easily beaten that it is used only where there is no other."""
    rng, restyled = np.random.default_rng(0), []
    for photo, style in requests:
        rivals = [other for other in styles if other not in (style, FACTUAL)] or [FACTUAL]
        restyled.append(Request(photo, rivals[rng.integers(len(rivals))]))
    return restyled


def _log_probabilities(
    network: Saco,
    requests: Sequence[Request],
    captions: Sequence[Sequence[int]],
    grids: Grids,
    size: int,
) -> Values:
    found = []
    batches = zip(in_batches(requests, size), in_batches(captions, size), strict=True)
    for some, texts in track(list(batches), "scoring triplets", "batches"):
        outputs = Pass.of(network, some, texts, grids.of(some))
        _, targets, mask = outputs.forced
        losses = F.cross_entropy(outputs.logits().float(), targets[mask], reduction="none")
        found += [-float(own.sum()) for own in losses.split(mask.sum(dim=1).tolist())]
    return np.array(found)


def _attention_shift(
    network: Saco, own: Sequence[Request], restyled: Sequence[Request], grids: Grids, size: int
) -> Values:
    """The total variation distance between two styles' attention to the same photo's cells."""
    shifts = []
    for one, other in zip(in_batches(own, size), in_batches(restyled, size), strict=True):
        first, second = network.style_attention([*one, *other], grids.of(one)).float().chunk(2)
        shifts += ((first - second).abs().sum(dim=1) / 2).tolist()
    return np.array(shifts)


def _wins(true: Values, wrong: Values) -> Values:
    return (np.sign((true - wrong).round(4)) + 1) / 2
