"""SACO's contrastive losses, and the two rivals of its Table 5."""

from collections.abc import Callable, Sequence
from inspect import isclass, isfunction

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.config import SacoSettings, SacoTrainSettings
from stylecap.errors import StylecapError
from stylecap.lm.decoder import caption_loss
from stylecap.saco import own_losses
from stylecap.saco.encoder import mlp, pooled_visual, style_feature
from stylecap.saco.mining import NONE
from stylecap.saco.model import Mined, Pass, Saco


def contrast(
    vectors: Tensor, anchors: Tensor, positives: Tensor, negatives: Tensor, tau: float
) -> Tensor:
    """Eq. 10, and each half of Eq. 5, averaged over anchors.

    `anchors` [A], `positives` [A] and `negatives` [A, M] are rows of `vectors`.
    """
    examples = torch.cat([positives[:, None], negatives], dim=1)  # [A, 1 + M]
    with torch.autocast(vectors.device.type, enabled=False):  # tau magnifies rounding
        units = F.normalize(vectors.float(), dim=1)
        similarity = (units.index_select(0, anchors) @ units.T).gather(1, examples.clamp(min=0))
    logits = (similarity / tau).masked_fill(examples == NONE, -torch.inf)
    return -logits.log_softmax(dim=1)[:, 0].mean()


def pointwise(matched: Tensor, mismatched: Tensor) -> Tensor:
    """Binary cross-entropy on the scores of true triplets and of mismatched ones."""
    return -(F.logsigmoid(matched) + F.logsigmoid(-mismatched)).mean() / 2


def comp(matched: Tensor, mismatched: Tensor) -> Tensor:
    """Our reading of "comp.": a logistic loss on a true triplet's lead over a mismatched one."""
    return -F.logsigmoid(matched - mismatched).mean()


# Eq. 15: the caption loss, the two contrasts, and the user's own losses, each with its weight.


Loss = Callable[[Pass], Tensor]


class Objective(nn.Module):
    """Holds the parameters that only training needs, which a saved model leaves out."""

    def __init__(self, network: Saco, saco: SacoSettings, settings: SacoTrainSettings) -> None:
        super().__init__()
        self.saco, self.label_smoothing = saco, settings.label_smoothing
        scale = settings.contrast_weight or settings.anchor_share
        self.weights = {"caption": 1.0, "svc": scale * saco.alpha, "stc": scale * saco.beta}
        self.own = {name: _own_loss(name, [*self.weights, "loss"], network) for name in saco.losses}
        self.weights = {**self.weights, **saco.losses}
        self.learnt = nn.ModuleList(f for f in self.own.values() if isinstance(f, nn.Module))
        shape = network.width, network.settings.width, network.settings.width
        self.heads = nn.ModuleList(
            mlp(*shape) if saco.projection_head else nn.Identity() for _ in range(2)
        )
        asking = [name for name, f in self.own.items() if getattr(f, "needs_examples", False)]
        self.needs_examples = bool(saco.alpha or saco.beta or asking)
        self.of_anchors = ["svc", "stc", *asking]  # these are means over anchors, not over rows

    def forward(self, network: Saco, seen: Pass) -> dict[str, Tensor]:
        _, targets, mask = seen.forced
        terms = {"caption": caption_loss(seen.logits(), targets, mask, self.label_smoothing)}
        ready = (name for name in self.own if seen.mined or name not in self.of_anchors)
        terms |= {name: self.own[name](seen) for name in ready}
        return terms | self._contrasts(network, seen.mined) if seen.mined else terms

    def _contrasts(self, network: Saco, mined: Mined) -> dict[str, Tensor]:
        seen, anchors, positives, negatives = mined

        def pull(vectors: Tensor) -> Tensor:
            return contrast(vectors, anchors, positives, negatives, self.saco.tau)

        r, s = (
            head(feature(seen.encoded)).index_select(0, seen.pairs)
            for head, feature in zip(self.heads, (pooled_visual, style_feature), strict=True)
        )
        h = network.triplet_vectors(seen.states, seen.forced.mask)
        terms = {"svc": pull(r) + pull(s)}  # Eq. 5
        if self.saco.triplet_loss == "contrastive":
            return terms | {"stc": pull(h)}  # Eq. 10
        # A mismatched triplet is the anchor's photo and style with its first negative's caption.
        anchors, others = anchors[negatives[:, 0] != NONE], negatives[negatives[:, 0] != NONE, 0]
        if len(anchors) == 0:
            return terms
        tokens, mask = seen.forced.tokens[others], seen.forced.mask[others]
        states = seen.decoder.states(seen.pairs[anchors], tokens, mask)
        mismatched = network.triplet_vectors(states, mask)
        scores = network.match(torch.stack([h.index_select(0, anchors), mismatched])).float()
        rival = pointwise if self.saco.triplet_loss == "pointwise" else comp
        return terms | {"stc": rival(*scores)}


def _own_loss(name: str, taken: Sequence[str], network: Saco) -> Loss:
    found = getattr(own_losses, name, None)
    if name not in taken and getattr(found, "__module__", None) == own_losses.__name__:
        if isfunction(found):
            return found
        if isclass(found) and issubclass(found, nn.Module):
            return found(network)
    cause = "is not a function there, nor a torch module"
    cause = "is the name of one of SACO's own" if name in taken else cause
    raise StylecapError(f"saco.losses names the losses of saco/own_losses.py: `{name}` {cause}")
