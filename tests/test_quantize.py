import copy
from unittest.mock import Mock

import pytest
import torch
from torch import nn

from stylecap import quantize
from stylecap.quantize import Int8Linear, Int8Weight, for_inference


@pytest.fixture
def case():
    """A layer, and tokens with one huge channel, as a language model's have."""
    torch.manual_seed(0)
    linear, x = nn.Linear(320, 300), torch.randn(2, 5, 320)
    x[..., 7] *= 300
    with torch.no_grad():
        linear.weight[:, 7] /= 300
    return linear.requires_grad_(False), x


def error(linear, x):
    return float((Int8Linear(linear)(x) - linear(x)).norm() / linear(x).norm())


def test_mixing_the_channels_is_what_tames_an_outlier(case, monkeypatch):
    mixed = error(*case)
    monkeypatch.setattr(quantize, "BLOCK", 1)
    assert mixed < 0.2 < 2 * mixed < error(*case)


def test_ordinary_input_is_within_two_percent(case):
    assert error(case[0], torch.randn(9, 320)) < 0.02


@pytest.mark.parametrize("vnni", sorted({False, quantize.VNNI}))
def test_every_kernel_gives_the_exact_sums(vnni, monkeypatch):
    monkeypatch.setattr(quantize, "VNNI", vnni)
    monkeypatch.setattr(quantize, "PREPACK_AFTER", 2)
    torch.manual_seed(0)
    matrix = torch.randint(-127, 128, (300, 320), dtype=torch.int8)
    weight, layouts = Int8Weight(matrix), []
    for count in (100, 1, 6, 1, 36, 100):  # the first is too large to count as a decoding step
        rows = torch.randint(-127, 128, (count, 320), dtype=torch.int8)
        layouts.append(weight.matrix.is_mkldnn)
        assert torch.equal(weight.times(rows), (rows.long() @ matrix.long().T).float())
    assert layouts == [False] * 3 + [vnni] * 3


def test_layers_that_read_one_input_quantise_it_once(monkeypatch):
    torch.manual_seed(0)
    layers = nn.ModuleDict({f"{name}_proj": nn.Linear(64, 8) for name in "qkv"})
    alone, (x, other) = list(map(Int8Linear, layers.values())), torch.randn(2, 3, 64)
    expected = [layer(given) for layer, given in zip(alone, (x, x, other), strict=True)]
    for_inference(layers, "int8", torch.device("cpu"))
    monkeypatch.setattr(quantize, "_quantized", spy := Mock(wraps=quantize._quantized))
    found = [layer(given) for layer, given in zip(layers.values(), (x, x, other), strict=True)]
    assert all(map(torch.equal, found, expected))
    assert spy.call_count == 2


def test_only_int8_replaces_layers(case):
    network, cpu = nn.Sequential(nn.LayerNorm(320), case[0]).bfloat16(), torch.device("cpu")
    small = for_inference(copy.deepcopy(network), "int8", cpu)
    assert (small[0].weight.dtype, small[1].weight.dtype) == (torch.float32, torch.int8)
    assert for_inference(network, "fp32", cpu)[1].weight.dtype == torch.float32
