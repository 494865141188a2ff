import copy

import pytest
import torch
from torch import nn

from stylecap import quantize
from stylecap.quantize import Int8Linear, for_inference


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


def test_both_kernels_agree(case, monkeypatch):
    layer, x = Int8Linear(case[0]), case[1]
    results = []
    for has_instructions in (True, False):
        monkeypatch.setattr(quantize, "VNNI", has_instructions)
        results.append(layer(x))
    torch.testing.assert_close(*results)


def test_only_int8_replaces_layers(case):
    network, cpu = nn.Sequential(nn.LayerNorm(320), case[0]).bfloat16(), torch.device("cpu")
    small = for_inference(copy.deepcopy(network), "int8", cpu)
    assert (small[0].weight.dtype, small[1].weight.dtype) == (torch.float32, torch.int8)
    assert for_inference(network, "fp32", cpu)[1].weight.dtype == torch.float32
