"""SACO's contrastive losses, and the two rivals of its Table 5."""

import torch
from torch import Tensor
from torch.nn import functional as F

from stylecap.retrieval.mining import NONE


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
