import platform

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torchvision import transforms
from transformers import SiglipVisionConfig, SiglipVisionModel

from stylecap.errors import UnavailableError
from stylecap.vision import kernels
from stylecap.vision.backbone import Backbone
from tests.vision.samples import feature_settings, make_photos

CPU = torch.device("cpu")


@pytest.fixture
def photo(tmp_path):
    make_photos(tmp_path, 1, size=(320, 200))
    return Image.open(tmp_path / "0.png").convert("RGB")


def as_timm_input(photo, config, resized=256, side=224):
    steps = [
        transforms.Resize((resized, resized), transforms.InterpolationMode.BICUBIC),
        transforms.CenterCrop(side),
        transforms.ToTensor(),
        transforms.Normalize(config["mean"], config["std"]),
    ]
    return transforms.Compose(steps)(photo)[None]


def assert_rows_first(grid, maps):
    """`maps` is [width, 7, 7]."""
    expected = torch.stack([maps[:, row, column] for row in range(7) for column in range(7)])
    scale = float(expected.abs().max())
    assert grid.dtype == np.float16
    np.testing.assert_allclose(grid, expected, rtol=1e-3, atol=1e-4 * scale)
    columns_first = expected.unflatten(0, (7, 7)).transpose(0, 1).flatten(0, 1)
    assert not np.allclose(grid, columns_first, rtol=1e-3, atol=1e-4 * scale)


@torch.no_grad()
def test_a_grid_is_the_last_feature_map_read_row_first(photo):
    backbone = Backbone(feature_settings(), CPU)
    pixels = as_timm_input(photo, backbone.network.pretrained_cfg)
    (grid,) = backbone([backbone.crop(photo)])
    assert_rows_first(grid, backbone.network.forward_features(pixels)[0])


@pytest.mark.slow
@torch.no_grad()
def test_the_pretrained_resnet_gives_what_timm_gives(photo):
    name = "resnet50.a1_in1k"
    backbone = Backbone(feature_settings(backbone=name, weights="pretrained"), CPU)
    network = timm.create_model(name, pretrained=True).eval()
    (grid,) = backbone([backbone.crop(photo)])
    assert grid.shape == (49, 2048)
    pixels = as_timm_input(photo, network.pretrained_cfg)
    assert_rows_first(grid, network.forward_features(pixels)[0])


@pytest.mark.parametrize(
    ("name", "side"),
    [
        pytest.param("test_vit", 160, id="class token, 10x10 patches"),
        pytest.param("test_vit2", 160, id="register token"),
        pytest.param("swin_tiny_patch4_window7_224", 224, id="channels last"),
        pytest.param("test_convnext", 224, id="channels first"),
    ],
)
@torch.no_grad()
def test_other_layouts_agree_with_timms_own_feature_maps(photo, name, side):
    backbone = Backbone(feature_settings(backbone=name), CPU)
    network, crop = backbone.network, backbone.crop(photo)
    assert crop.size == (side, side)
    pixels = as_timm_input(crop, network.pretrained_cfg, side, side)
    _, (maps,) = network.forward_intermediates(pixels, indices=1, norm=True, output_fmt="NCHW")
    assert_rows_first(backbone([crop])[0], torch.nn.functional.adaptive_avg_pool2d(maps[0], 7))


def test_a_random_crop_is_a_window_of_the_resized_photo_that_its_seed_fixes():
    backbone = Backbone(feature_settings(), CPU)
    rows, columns = np.mgrid[:256, :256].astype(np.uint8)
    pixels = np.stack([rows, columns, rows], axis=2)  # each pixel holds its own position
    corners = []
    for seed in range(200):
        crop = np.asarray(backbone.crop(Image.fromarray(pixels), seed))
        top, left = map(int, crop[0, 0, :2])
        np.testing.assert_array_equal(crop, pixels[top : top + 224, left : left + 224])
        np.testing.assert_array_equal(crop, backbone.crop(Image.fromarray(pixels), seed))
        corners.append((top, left))
    assert np.min(corners, axis=0).tolist() == [0, 0]
    assert np.max(corners, axis=0).tolist() == [32, 32]


def test_features_beyond_float16_stay_finite(photo):
    backbone = Backbone(feature_settings(), CPU)
    backbone.network.conv1[0].weight.data *= 1e9
    assert backbone([backbone.crop(photo)]).max() == np.finfo(np.float16).max


def test_bfloat16_is_close_to_float32(photo):
    exact, fast = (Backbone(feature_settings(precision=p), CPU) for p in ("fp32", "bf16"))
    wanted, found = (backbone([exact.crop(photo)]).astype(float) for backbone in (exact, fast))
    assert 0 < np.linalg.norm(found - wanted) < 0.05 * np.linalg.norm(wanted)


def test_loading_leaves_the_callers_random_numbers_alone():
    before = torch.manual_seed(7).get_state()
    Backbone(feature_settings(), CPU)
    assert torch.equal(torch.get_rng_state(), before)


def test_an_unknown_backbone_gets_one_line_that_names_the_setting():
    with pytest.raises(UnavailableError, match=r"^features\.backbone: [^\n]*`resnet5o`[^\n]*\Z"):
        Backbone(feature_settings(backbone="resnet5o"), CPU)


@pytest.mark.parametrize(
    ("name", "blocks"),
    [("resnet26", 8), ("resnext26ts", 0), ("seresnext26d_32x4d", 0), ("resnet26d", 4)],
)
@torch.no_grad()
def test_fused_blocks_give_what_the_plain_ones_do(name, blocks):
    torch.manual_seed(0)
    network = timm.create_model(name, zero_init_last=False).eval()
    for norm in (m for m in network.modules() if isinstance(m, torch.nn.BatchNorm2d)):
        for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            values += 0.2 * torch.rand_like(values)
    fast = kernels.fused(network, CPU, torch.float32)
    if platform.machine() == "x86_64":
        assert sum(isinstance(m, kernels._Block) for m in fast.modules()) == blocks
    for shape in ((2, 3, 64, 64), (1, 3, 48, 80)):
        pixels = torch.randn(shape)
        expected = network.forward_features(pixels)
        scale = float(expected.abs().max())
        torch.testing.assert_close(
            fast.forward_features(pixels), expected, atol=1e-5 * scale, rtol=1e-4
        )


@torch.no_grad()
def test_siglip_gives_each_cell_its_patches_and_the_pooled_vector(photo, tmp_path):
    sizes = {
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    network = SiglipVisionModel(SiglipVisionConfig(**sizes)).eval()
    network.save_pretrained(tmp_path / "siglip")
    settings = feature_settings(
        backend="siglip", backbone=str(tmp_path / "siglip"), weights="pretrained"
    )
    backbone = Backbone(settings, CPU)
    (grid,) = backbone([backbone.crop(photo)])
    output = network(as_timm_input(photo, {"mean": [0.5] * 3, "std": [0.5] * 3}, 224, 224))
    patches = output.last_hidden_state.view(7, 2, 7, 2, 8).mean(dim=(1, 3))
    assert_rows_first(grid[:, :8], patches.permute(2, 0, 1))
    np.testing.assert_allclose(grid[:, 8:], 4 * output.pooler_output.expand(49, 8), atol=1e-2)
