"""Which optimizer moves which weight."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn, optim

from stylecap.config import PhaseSettings

# Muon (Jordan et al., 2024): momentum, with each matrix's update made nearly orthogonal.
#
# torch's own always multiplies in bfloat16, which a CPU without it does some 25 times more slowly.


MOMENTUM = 0.95
ROUNDS = 5
QUINTIC = 3.4445, -4.7750, 2.0315  # of s, s^3 and s^5, for each singular value s
ADAMW_SIZE = 0.2  # the usual root mean square of AdamW's update, so that both take one rate


class Muon(torch.optim.Optimizer):
    def __init__(
        self, weights: Iterable[nn.Parameter], weight_decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(weights, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = torch.float32 if dtype == torch.float16 else dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is None:
                continue
            mean = self.state[weight].setdefault("mean", torch.zeros_like(weight))
            mean.lerp_(weight.grad, 1 - MOMENTUM)
            ahead = weight.grad.lerp(mean, MOMENTUM)  # Nesterov's
            size = ADAMW_SIZE * max(weight.shape) ** 0.5
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(orthogonalised(ahead.to(self.dtype)), alpha=group["lr"] * size)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz rounds, which keep the singular vectors and bring the values near 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    first, third, fifth = QUINTIC
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ROUNDS):
        square = matrix @ matrix.T
        higher = square.addmm(square, square, beta=third, alpha=fifth)
        matrix = matrix.addmm(higher, matrix, beta=first)
    return matrix


MOST_OBLONG = 4  # a hidden layer's ratio of sides; those that read features or score are beyond it


def optimizers_for(
    network: nn.Module, settings: PhaseSettings, dtype: torch.dtype
) -> list[optim.Optimizer]:
    """AdamW, whose decay spares biases and norms; and Muon for the hidden layers, if asked."""
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    hidden = _hidden(network, trained) if settings.optimizer == "muon" else []
    others = [weight for weight in trained if all(weight is not w for w in hidden)]
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in others if weight.ndim > 1]},
        {"params": [weight for weight in others if weight.ndim <= 1], "weight_decay": 0.0},
    ]
    decay = settings.weight_decay
    adam = optim.AdamW(groups, weight_decay=decay, fused=True)
    return [adam, Muon(hidden, decay, dtype)] if hidden else [adam]


def _hidden(network: nn.Module, trained: list[nn.Parameter]) -> list[nn.Parameter]:
    tables = {id(each.weight) for each in network.modules() if isinstance(each, nn.Embedding)}
    matrices = (w for w in trained if w.ndim == 2 and id(w) not in tables)
    return [weight for weight in matrices if max(weight.shape) <= MOST_OBLONG * min(weight.shape)]
