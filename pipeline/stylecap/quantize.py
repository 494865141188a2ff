"""Linear layers in 8-bit integers, for inference on a CPU: a quarter of the memory, and faster.

Each row of weights and each token has a scale of its own. Language models have a few huge
activations, which would take up a token's whole range, so blocks of channels are first mixed by a
Hadamard matrix, as in QuaRot (Ashkboos et al., 2024). That matrix is orthogonal: mixing both the
weights and the input leaves their product as it is.
"""

import math
from functools import cache
from typing import Any, cast

import torch
from torch import Tensor, nn

from stylecap.config import InferencePrecision
from stylecap.hardware import compute_dtype

BLOCK = 64  # the most channels that are mixed
ROWS = 256  # of a weight that are held as floats at once
VNNI = bool(torch.cpu.get_capabilities().get("avx512_vnni"))


class Int8Linear(nn.Module):
    weight: Tensor
    scale: Tensor
    bias: Tensor | None

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        parts = [_quantized(rows.float()) for rows in linear.weight.detach().split(ROWS)]
        self.register_buffer("weight", torch.cat([weight for weight, _ in parts]))
        self.register_buffer("scale", torch.cat([scale for _, scale in parts]).flatten())
        self.register_buffer("bias", None if linear.bias is None else linear.bias.detach().float())

    def forward(self, x: Tensor) -> Tensor:
        rows, scale = _quantized(x.reshape(-1, x.shape[-1]))
        if VNNI:
            sums = torch._int_mm(rows, self.weight.T)
        else:  # where that is a plain loop, floats are multiplied with the integer weights
            sums = torch.cat([rows.float() @ part.float().T for part in self.weight.split(ROWS)], 1)
        y = (sums * scale).mul_(self.scale)
        return (y if self.bias is None else y.add_(self.bias)).view(*x.shape[:-1], -1)


def for_inference(network: nn.Module, precision: InferencePrecision, device: torch.device) -> Any:
    """`int8` is for a CPU. A GPU takes 16 bits in its place."""
    network.eval().requires_grad_(False)
    if precision == "int8" and device.type == "cpu":
        _to_int8(network)
        return network
    return network.to(device, compute_dtype("auto" if precision == "int8" else precision, device))


def _to_int8(network: nn.Module) -> None:
    """Replaces the linear layers one by one, and leaves all else in float32."""
    for name in [name for name, part in network.named_modules() if type(part) is nn.Linear]:
        network.set_submodule(name, Int8Linear(cast(nn.Linear, network.get_submodule(name))))
    network.float()


def _quantized(rows: Tensor) -> tuple[Tensor, Tensor]:
    """[n, channels] as integers, and each row's scale [n, 1]."""
    mixer = _hadamard(math.gcd(rows.shape[1], BLOCK))
    mixed = (rows.reshape(-1, len(mixer)) @ mixer).view_as(rows)
    low, high = mixed.amin(dim=1, keepdim=True), mixed.amax(dim=1, keepdim=True)
    scale = torch.maximum(high, -low).clamp_(min=1e-12).div_(127)
    return mixed.div_(scale).round_().to(torch.int8), scale


@cache
def _hadamard(size: int) -> Tensor:
    step = torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2)
    return torch.ones(1, 1) if size == 1 else torch.kron(step, _hadamard(size // 2))
