import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image

from stylecap.errors import StylecapError
from stylecap.vision.backbone import Backbone
from tests.vision.samples import feature_settings, make_photos
from tests.vision.test_backbone import CPU, assert_rows_first

SMALL = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
VIT = SMALL | {"image_size": 56, "patch_size": 8}
SWIN = {"image_size": 56, "embed_dim": 4, "depths": [1, 1], "num_heads": [1, 1]}
RESNET = {"embedding_size": 4, "hidden_sizes": [8, 8], "depths": [1, 1]}
KINDS = {  # each makes 7x7 cells of 56 pixels, after so many other tokens
    "dinov2": (lambda: hf.Dinov2Model(hf.Dinov2Config(**VIT | {"image_size": 80})), 1),
    "registers": (
        lambda: hf.Dinov2WithRegistersModel(
            hf.Dinov2WithRegistersConfig(**VIT, num_register_tokens=16)
        ),
        17,
    ),
    "classifier": (lambda: hf.ViTForImageClassification(hf.ViTConfig(**VIT)), 1),
    "clip": (lambda: hf.CLIPModel(hf.CLIPConfig(text_config=SMALL, vision_config=VIT)), 1),
    "swin": (lambda: hf.SwinModel(hf.SwinConfig(**SWIN)), 0),
    "resnet": (lambda: hf.ResNetForImageClassification(hf.ResNetConfig(**RESNET)), None),
}


@pytest.fixture
def photo(tmp_path):
    make_photos(tmp_path, 1, size=(56, 56))
    return Image.open(tmp_path / "0.png").convert("RGB")


def settings(name, backend="transformers"):
    return feature_settings(backend=backend, backbone=str(name), weights="pretrained")


def saved(network, folder, **changes):
    colours = {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.2, 0.3, 0.4]}
    processor = hf.ViTImageProcessor(size={"height": 56, "width": 56}, **colours, **changes)
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    return processor


@pytest.mark.parametrize("kind", KINDS)
@torch.no_grad()
def test_a_grid_is_what_the_model_makes_of_its_own_processors_pixels(kind, photo, tmp_path):
    torch.manual_seed(0)
    make, others = KINDS[kind]
    network = make().eval()
    pixels = saved(network, tmp_path / "model")(photo, return_tensors="pt")["pixel_values"]
    (states,) = getattr(network, "vision_model", network.base_model)(pixels).last_hidden_state
    backbone = Backbone(settings(tmp_path / "model"), CPU)
    (grid,) = backbone([backbone.crop(photo)])
    assert_rows_first(grid, states if others is None else states[others:].T.unflatten(1, (7, 7)))

    backbone.tower.network.to(memory_format=torch.contiguous_format)
    backbone.tower.save(tmp_path / "exported")
    exported = Backbone(settings("no/such-model"), CPU, tmp_path / "exported")
    np.testing.assert_array_equal(exported([exported.crop(photo)])[0], grid)


@pytest.mark.parametrize("config", [hf.GPT2Config, hf.ViTMAEConfig, hf.DetrConfig])
def test_a_model_of_another_kind_is_told_what_kind_is_needed(config, tmp_path):
    config().save_pretrained(tmp_path)
    with pytest.raises(StylecapError, match=r"gives no grid.*takes a Hugging Face vision model"):
        Backbone(settings(tmp_path), CPU)


@pytest.mark.parametrize("backend", ["timm", "siglip", "vlm"])
def test_another_back_end_names_the_one_that_serves(backend, tmp_path):
    saved(KINDS["dinov2"][0](), tmp_path)
    with pytest.raises(StylecapError, match=rf"{backend}` takes a .*`transformers` for a Hugging"):
        Backbone(settings(tmp_path, backend), CPU)


def test_colours_that_we_would_prepare_wrongly_are_refused(tmp_path):
    saved(KINDS["dinov2"][0](), tmp_path, rescale_factor=1 / 127.5)
    with pytest.raises(StylecapError, match="needs more done to a photo"):
        Backbone(settings(tmp_path), CPU)
