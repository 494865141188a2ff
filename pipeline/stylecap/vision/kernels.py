"""Inference on an x86 CPU through oneDNN's fused kernels, as torch's own compiler calls them.

The calls are private: public ones took a fifth longer, which would put the `features` benchmark
below its required 1.7x.

Weights are laid out for the kernel once instead of at every call, batch norms are folded into their
convolutions, and a ResNet block's sum and ReLUs happen while the result is still in the cache. The
arithmetic stays float32, so results differ from the plain network's by rounding alone.
"""

import copy
import platform
from typing import Any, TypeVar

import torch
from timm.models.resnet import Bottleneck
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)

FROZEN_EPSILON = 1e-5  # of DETR's batch norms, which do not say theirs

_kernels = torch.ops.mkldnn


@torch.no_grad()
def fused(network: Network, device: torch.device, dtype: torch.dtype) -> Network:
    """A faster copy of a network with ResNet blocks; any other, or elsewhere, is left as it is."""
    on_x86 = device.type == "cpu" and platform.machine() in ("x86_64", "AMD64")
    if not (on_x86 and dtype == torch.float32 and torch.backends.mkldnn.is_available()):
        return network
    if not any(map(_is_plain_block, network.modules())):
        return network
    network = copy.deepcopy(network)
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if _is_plain_block(child):
                setattr(parent, name, _Block(child))
    return network


class _Convolution:
    """With the batch norm that follows it."""

    def __init__(self, conv: Any, norm: Any) -> None:
        scale = norm.weight * (norm.running_var + getattr(norm, "eps", FROZEN_EPSILON)).rsqrt()
        self.weight = (conv.weight * scale[:, None, None, None]).contiguous()
        self.bias = norm.bias - norm.running_mean * scale
        self.geometry = list(conv.padding), list(conv.stride), list(conv.dilation), conv.groups
        self._packed: tuple[torch.Size, Tensor] | None = None

    def __call__(self, x: Tensor, then: str = "relu") -> Tensor:
        return _kernels._convolution_pointwise(x, *self._arguments(x.shape), then, [], "")

    def onto(self, total: Tensor, x: Tensor) -> Tensor:
        """relu(total + conv(x)), written over `total`."""
        add = _kernels._convolution_pointwise_.binary
        return add(total, x, *self._arguments(x.shape), "add", None, "relu", [], "")

    def _arguments(self, shape: torch.Size) -> tuple[Any, ...]:
        """The weights' best layout depends on the input's shape, so the latest is kept."""
        packed = self._packed  # read once, since another thread may replace it
        if packed is None or packed[0] != shape:
            weight = _kernels._reorder_convolution_weight(self.weight, *self.geometry, list(shape))
            packed = self._packed = shape, weight
        return packed[1], self.bias, *self.geometry


class _Block(nn.Module):
    """Without a projection it overwrites its input, which only the block before it has seen."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.narrow = _Convolution(block.conv1, block.bn1)
        self.spatial = _Convolution(block.conv2, block.bn2)
        self.widen = _Convolution(block.conv3, block.bn3)
        self.project = _Convolution(*block.downsample) if block.downsample else None

    def forward(self, x: Tensor) -> Tensor:
        x = x.contiguous(memory_format=torch.channels_last)
        inner = self.spatial(self.narrow(x))
        return self.widen.onto(self.project(x, "none") if self.project else x, inner)


def _is_plain_block(block: nn.Module) -> bool:
    """ResNet's and ResNeXt's block, with none of timm's additions."""
    if type(block) is not Bottleneck:
        return False
    parts: list[Any] = [m for m in block.modules() if m is not block and m is not block.downsample]
    convolutions = [part for part in parts if type(part) is nn.Conv2d and part.bias is None]
    norms = [part for part in parts if type(part).__name__.endswith("BatchNorm2d")]
    others = {type(part) for part in parts if part not in convolutions + norms}
    pairs = 3 if block.downsample is None else 4
    plain_shortcut = block.downsample is None or len(block.downsample) == 2  # type: ignore[arg-type]
    counted = len(convolutions) == len(norms) == pairs
    return counted and plain_shortcut and others <= {nn.ReLU, nn.Identity}
