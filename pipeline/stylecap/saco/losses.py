"""SACO's objective (Eq. 15): the caption loss, two contrastive losses, and the user's own losses.

Beyond the paper: `projection_head` maps r and s^v through an MLP before they are contrasted, and
`contrast_weight` scales both contrastive losses. Table 5's "comp." comes from a paper that we could
not read, so `comp` is our reading of it.
"""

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
from stylecap.saco.model import Saco
from stylecap.saco.outputs import Mined, Pass

Loss = Callable[[Pass], Tensor]


def contrast(
    vectors: Tensor, anchors: Tensor, positives: Tensor, negatives: Tensor, tau: float
) -> Tensor:
    """The InfoNCE loss on cosines, averaged over anchors.

    `anchors` [A], `positives` [A] and `negatives` [A, M] are rows of `vectors`.
    """
    examples = torch.cat([positives[:, None], negatives], dim=1)  # [A, 1 + M]
    with torch.autocast(vectors.device.type, enabled=False):  # tau magnifies rounding
        units = F.normalize(vectors.float(), dim=1)
        similarity = (units.index_select(0, anchors) @ units.T).gather(1, examples.clamp(min=0))
    logits = (similarity / tau).masked_fill(examples == NONE, -torch.inf)
    return -logits.log_softmax(dim=1)[:, 0].mean()


def visual_contrast(r: Tensor, s: Tensor, mined: Mined, tau: float) -> Tensor:
    """Eq. 5, `svc`: contrasts the pooled visual features r, and the style features s^v."""
    examples = mined.anchors, mined.positives, mined.negatives
    return contrast(r, *examples, tau) + contrast(s, *examples, tau)


def triplet_contrast(h: Tensor, mined: Mined, tau: float) -> Tensor:
    """Eq. 10, `stc`: contrasts the triplet vectors h."""
    return contrast(h, mined.anchors, mined.positives, mined.negatives, tau)


def pointwise(matched: Tensor, mismatched: Tensor) -> Tensor:
    """Table 5's "point-wise": binary cross-entropy on true triplets and on mismatched ones."""
    return -(F.logsigmoid(matched) + F.logsigmoid(-mismatched)).mean() / 2


def comp(matched: Tensor, mismatched: Tensor) -> Tensor:
    """Table 5's "comp.": a logistic loss on a true triplet's lead over a mismatched one."""
    return -F.logsigmoid(matched - mismatched).mean()


def loss_weights(saco: SacoSettings, settings: SacoTrainSettings) -> dict[str, float]:
    """Eq. 15: L = L_cap + alpha L_svc + beta L_stc. The training step forms the sum."""
    scale = settings.contrast_weight or settings.anchor_share
    return {"caption": 1.0, "svc": scale * saco.alpha, "stc": scale * saco.beta}


class Objective(nn.Module):
    """Computes each named loss. Its parameters serve training alone, and are not saved."""

    def __init__(self, network: Saco, saco: SacoSettings, settings: SacoTrainSettings) -> None:
        super().__init__()
        self.saco, self.label_smoothing = saco, settings.label_smoothing
        weights = loss_weights(saco, settings)
        self.weights = {**weights, **saco.losses}
        self.own = {name: _own_loss(name, [*weights, "loss"], network) for name in saco.losses}
        self.own_modules = nn.ModuleList(f for f in self.own.values() if isinstance(f, nn.Module))
        shape = network.width, network.settings.width, network.settings.width
        self.heads = nn.ModuleList(  # for r and for s^v
            mlp(*shape) if saco.projection_head else nn.Identity() for _ in range(2)
        )
        own_mined = [name for name, f in self.own.items() if getattr(f, "needs_examples", False)]
        self.needs_examples = bool(saco.alpha or saco.beta or own_mined)
        self.over_anchors = ["svc", "stc", *own_mined]  # the other losses are means over rows

    def forward(self, network: Saco, outputs: Pass) -> dict[str, Tensor]:
        _, targets, mask = outputs.forced
        terms = {"caption": caption_loss(outputs.logits(), targets, mask, self.label_smoothing)}
        for name, loss in self.own.items():
            if outputs.mined or name not in self.over_anchors:
                terms[name] = loss(outputs)
        if outputs.mined:
            terms |= self._contrasts(network, outputs.mined)
        return terms

    def _contrasts(self, network: Saco, mined: Mined) -> dict[str, Tensor]:
        _, encoded, pairs, forced, states = mined.outputs
        r = self.heads[0](pooled_visual(encoded)).index_select(0, pairs)  # [rows, width]
        s = self.heads[1](style_feature(encoded)).index_select(0, pairs)  # [rows, width]
        h = network.triplet_vectors(states, forced.mask)  # [rows, width]
        terms = {"svc": visual_contrast(r, s, mined, self.saco.tau)}
        if self.saco.triplet_loss == "contrastive":
            terms["stc"] = triplet_contrast(h, mined, self.saco.tau)
        elif (mined.negatives[:, 0] != NONE).any():
            loss = pointwise if self.saco.triplet_loss == "pointwise" else comp
            terms["stc"] = loss(*_match_scores(network, h, mined))
        return terms


def _match_scores(network: Saco, h: Tensor, mined: Mined) -> Tensor:
    """Scores each anchor, and its photo and style with its first negative's caption: [2, A, 1]."""
    decoder, _, pairs, forced, _ = mined.outputs
    has_negative = mined.negatives[:, 0] != NONE
    anchors, negatives = mined.anchors[has_negative], mined.negatives[has_negative, 0]
    tokens, mask = forced.tokens[negatives], forced.mask[negatives]
    mismatched = network.triplet_vectors(decoder.states(pairs[anchors], tokens, mask), mask)
    return network.match(torch.stack([h.index_select(0, anchors), mismatched])).float()


def _own_loss(name: str, taken: Sequence[str], network: Saco) -> Loss:
    """The function of that name in own_losses.py, or an instance of the module of that name."""
    found = getattr(own_losses, name, None)
    if name not in taken and getattr(found, "__module__", None) == own_losses.__name__:
        if isfunction(found):
            return found
        if isclass(found) and issubclass(found, nn.Module):
            return found(network)
    cause = "is not a function there, nor a torch module"
    cause = "is the name of one of SACO's own" if name in taken else cause
    raise StylecapError(f"saco.losses names the losses of saco/own_losses.py: `{name}` {cause}")
