"""Linear layers in 8-bit integers, for inference on a CPU: a quarter of the memory, and faster.

Each row of weights and each token has a scale of its own. Language models have a few huge
activations, which would take up a token's whole range, so blocks of channels are first mixed by a
Hadamard matrix, as in QuaRot (Ashkboos et al., 2024). That matrix is orthogonal: mixing both the
weights and the input leaves their product as it is.
"""

import math
import weakref
from functools import cache
from typing import Any, cast

import torch
from torch import Tensor, nn

from stylecap.config import InferencePrecision
from stylecap.hardware import compute_dtype

BLOCK = 64  # the most channels that are mixed
ROWS = 256  # of a weight that are held as floats at once
VNNI = bool(torch.cpu.get_capabilities().get("avx512_vnni"))
# A weight in oneDNN's own layout halves the time of a product with few rows. Laying it out costs as
# much as 60 such products save, so it is done for a folder of photos and not for a single one.
FEW_ROWS, PREPACK_AFTER = 64, 60
ZERO = 128  # oneDNN is fast only for unsigned input, in which this number stands for zero
SAME_INPUT = ("k_proj", "v_proj", "up_proj")  # these read what the layer before them has read


class LatestInput:
    """A network's latest input to a linear layer, with its integers and scales."""

    held: tuple[weakref.ref[Tensor], Tensor, Tensor] | None = None

    def quantized(self, x: Tensor, reuse: bool) -> tuple[Tensor, Tensor]:
        held = self.held  # read once, since another thread may replace it
        if not (reuse and held and held[0]() is x):
            held = self.held = weakref.ref(x), *_quantized(x.reshape(-1, x.shape[-1]))
        return held[1:]


class Int8Weight:
    """A matrix [outputs, channels] of integers. Every way of multiplying gives the same sums.

    torch documents no exact 8-bit product, so this calls two operators that torchao also uses.
    """

    dtype = torch.int8

    def __init__(self, matrix: Tensor) -> None:
        self.matrix, self.decoding_steps = matrix, 0

    def times(self, rows: Tensor) -> Tensor:
        """From [n, channels] integers to [n, outputs] floats."""
        matrix = self.matrix  # read once, since another thread may replace it
        if not VNNI:  # without those instructions, floats are faster
            return torch.cat([rows.float() @ part.float().T for part in matrix.split(ROWS)], dim=1)
        if matrix.is_mkldnn:
            unsigned, outputs = rows.view(torch.uint8) ^ ZERO, matrix.shape[1]
            unscaled = torch.ones(outputs), torch.zeros(outputs, dtype=torch.long)
            return torch.ops.onednn.qlinear_pointwise(
                unsigned, 1.0, ZERO, matrix, *unscaled, None, 1.0, 0, torch.float32, "none", [], ""
            )
        self.decoding_steps += len(rows) <= FEW_ROWS
        if self.decoding_steps >= PREPACK_AFTER:
            self.matrix = torch.ops.onednn.qlinear_prepack(matrix, None)
        return torch._int_mm(rows, matrix.T).float()


class Int8Linear(nn.Module):
    scale: Tensor
    bias: Tensor | None

    def __init__(
        self, linear: nn.Linear, latest: LatestInput | None = None, reuse: bool = False
    ) -> None:
        """With `reuse`, an input that is still the `latest` is not quantised again."""
        super().__init__()
        parts = [_quantized(rows.float()) for rows in linear.weight.detach().split(ROWS)]
        self.register_buffer("scale", torch.cat([scale for _, scale in parts]).flatten())
        self.register_buffer("bias", None if linear.bias is None else linear.bias.detach().float())
        self.latest, self.reuse = latest or LatestInput(), reuse
        self.weight = Int8Weight(torch.cat([weight for weight, _ in parts]))

    def forward(self, x: Tensor) -> Tensor:
        rows, scale = self.latest.quantized(x, self.reuse)
        y = self.weight.times(rows).mul_(scale).mul_(self.scale)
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
    latest = LatestInput()
    for name in [name for name, part in network.named_modules() if type(part) is nn.Linear]:
        linear = cast(nn.Linear, network.get_submodule(name))
        network.set_submodule(name, Int8Linear(linear, latest, name.endswith(SAME_INPUT)))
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
