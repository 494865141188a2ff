"""Which optimizer moves which weight."""

from typing import Any

import torch
from torch import nn, optim

from stylecap.training.muon import Muon
from stylecap.training.settings import PhaseSettings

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
