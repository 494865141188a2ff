"""Muon (Jordan et al., 2024): momentum, with each matrix's update made nearly orthogonal.

torch's own always multiplies in bfloat16, which a CPU without it does some 25 times more slowly.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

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
