"""The optimizers (AdamW and Muon), the weights that each one updates, and the learning rate."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn, optim

from stylecap.config import PhaseSettings

MAX_ASPECT_RATIO = 4  # of a hidden layer's matrix; input and output layers are more oblong
MOMENTUM = 0.95
NEWTON_SCHULZ_STEPS = 5
NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.7750, 2.0315  # of s, s^3 and s^5, for a singular value s
ADAMW_RMS = 0.2  # the usual root mean square of AdamW's update, so that both take one rate


def learning_rate(settings: PhaseSettings, step: int, steps_per_epoch: int) -> float:
    """A linear warm-up, then a linear decay to zero, MemCap's 0.8 every 10 epochs, or no decay."""
    total = settings.epochs * steps_per_epoch
    warmup = round(settings.warmup * total)
    if step < warmup:
        return settings.learning_rate * (step + 1) / warmup
    if settings.decay == "linear":
        return settings.learning_rate * (total - step) / (total - warmup)
    if settings.decay == "stepped":
        return settings.learning_rate * 0.8 ** (step // steps_per_epoch // 10)
    return settings.learning_rate


def optimizers_for(
    network: nn.Module, settings: PhaseSettings, dtype: torch.dtype
) -> list[optim.Optimizer]:
    """AdamW, whose decay spares biases and norms; and Muon for the hidden layers, if asked."""
    trained = [weight for weight in network.parameters() if weight.requires_grad]
    hidden = _hidden_matrices(network, trained) if settings.optimizer == "muon" else []
    others = [weight for weight in trained if all(weight is not w for w in hidden)]
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in others if weight.ndim > 1]},
        {"params": [weight for weight in others if weight.ndim <= 1], "weight_decay": 0.0},
    ]
    decay = settings.weight_decay
    adam = optim.AdamW(groups, weight_decay=decay, fused=True)
    return [adam, Muon(hidden, decay, dtype)] if hidden else [adam]


def _hidden_matrices(network: nn.Module, trained: list[nn.Parameter]) -> list[nn.Parameter]:
    embeddings = {id(each.weight) for each in network.modules() if isinstance(each, nn.Embedding)}
    matrices = (w for w in trained if w.ndim == 2 and id(w) not in embeddings)
    return [w for w in matrices if max(w.shape) <= MAX_ASPECT_RATIO * min(w.shape)]


class Muon(optim.Optimizer):
    """Momentum, with each matrix's update made nearly orthogonal (Jordan et al., 2024).

    torch's own Muon always multiplies in bfloat16, which is some 25 times slower on a CPU that
    lacks instructions for it.
    """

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
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - MOMENTUM)
            nesterov = weight.grad.lerp(momentum, MOMENTUM)
            scale = ADAMW_RMS * max(weight.shape) ** 0.5
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(newton_schulz(nesterov.to(self.dtype)), alpha=group["lr"] * scale)


def newton_schulz(matrix: Tensor) -> Tensor:
    """Keeps the matrix's singular vectors, and brings its singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return newton_schulz(matrix.T).T
    first, third, fifth = NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(NEWTON_SCHULZ_STEPS):
        square = matrix @ matrix.T
        higher = square.addmm(square, square, beta=third, alpha=fifth)
        matrix = matrix.addmm(higher, matrix, beta=first)
    return matrix
