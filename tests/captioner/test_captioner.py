"""Saved models with random weights: what matters here is the way from a photo to the network."""

import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

import stylecap
from stylecap.cli.main import app
from stylecap.decoding.beam import write_captions
from stylecap.errors import InputError, StylecapError
from stylecap.memcap.network import Memcap
from stylecap.memcap.photo_reader import PhotoReader
from stylecap.saco.network import Saco
from stylecap.store.cache import file_digest
from stylecap.store.grids import Grids
from stylecap.store.manifest import Photo
from stylecap.store.results import Request
from stylecap.text.vocabulary import Vocabulary
from stylecap.updown.network import UpDown
from stylecap.updown.visuals import Visuals
from stylecap.vision.features import extract_features
from tests import toy

NAMES = ["a.png", "b.png", "c.png"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with photos and both models, and what each writes from the cached features."""
    folder, rng = tmp_path_factory.mktemp("captioner"), np.random.default_rng(0)
    params = toy.params(features={"backbone": "test_resnet", "weights": "random"})
    for name in NAMES:
        Image.fromarray(rng.integers(256, size=(2, 3, 3), dtype=np.uint8)).save(folder / name)
    photos = [Photo(name, name, file_digest(folder / name), "test", "toy") for name in NAMES]
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("STYLECAP_CACHE", str(folder / "cache"))
        extract_features(photos, folder, folder / "grid.h5", params.features, 0, "cpu")
    grids, visuals = Grids(folder / "grid.h5"), Visuals(folder, "features")

    torch.manual_seed(0)
    vocabulary, styles = (
        Vocabulary.of_corpus(["a dog boat on red hill cat"], 1),
        ["sad", "romantic"],
    )
    saco = Saco(params.saco.network, vocabulary, styles, grids.settings, grids.width).eval()
    updown = UpDown(params.updown.network, vocabulary, visuals.source, visuals.width).eval()
    memcap = Memcap(params.memcap, vocabulary, styles).eval()
    for weight in [*saco.parameters(), *updown.parameters(), *memcap.parameters()]:
        if weight.ndim > 1:
            torch.nn.init.normal_(weight, std=1)
    reader = PhotoReader(updown, params.parse, params.image_graphs)
    saco.save(folder / "saco")
    memcap.save(folder / "memcap")
    reader.save(folder / "memcap")

    requests, (_, graphs) = [Request(n, "romantic") for n in NAMES], reader(NAMES, visuals.read)
    return folder, {
        "saco": write_captions(lambda r: saco.read(r, grids.of(r)), requests, params.generate.saco),
        "memcap": write_captions(
            lambda g: memcap.read(g, ["romantic"] * 3), graphs, params.generate.memcap
        ),
    }


@pytest.mark.parametrize("method", ["saco", "memcap"])
def test_a_copied_model_writes_for_a_photo_what_it_wrote_for_its_features(
    made, tmp_path, cache, method
):
    folder, expected = made
    captioner = stylecap.Captioner.load(shutil.copytree(folder / method, tmp_path / "copy"))
    photos = [str(folder / "a.png"), (folder / "b.png").read_bytes(), Image.open(folder / "c.png")]
    assert len(set(expected[method])) > 1
    assert captioner.caption(photos, style="Romantic") == expected[method]
    assert captioner.caption(folder / "b.png", style="romantic") == expected[method][1]
    assert not cache.exists()  # the parser came from the model's folder


def test_mistakes_are_named(made):
    folder, _ = made
    with pytest.raises(StylecapError, match=r"no style `romantik`. Its nearest: romantic; sad"):
        stylecap.Captioner.load(folder / "saco").caption([], style="romantik")
    with pytest.raises(InputError, match="not a trained model"):
        stylecap.Captioner.load(folder)


def test_the_command_takes_the_first_model_that_knows_the_style(made, tmp_path, monkeypatch):
    folder, expected = made
    for method in expected:
        shutil.copytree(folder / method, tmp_path / "models" / method)
    config = tmp_path / "models/saco/config.json"
    config.write_text(config.read_text().replace('"romantic"', '"wry"'))
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["caption", str(folder / "a.png"), "--style", "Romantic"])
    assert result.stdout == f"{folder / 'a.png'}\t{expected['memcap'][0]}\n"


def test_the_command_captions_a_folder_and_one_bad_photo_does_not_lose_the_rest(made, tmp_path):
    folder, expected = made
    shutil.copy(folder / "c.png", tmp_path)
    (tmp_path / "broken.JPG").write_text("not a photo")
    words = ["caption", str(tmp_path), "--style", "romantic", "--model", str(folder / "saco")]
    result = CliRunner().invoke(app, [*words, "--json"])
    assert result.exit_code == 1
    assert json.loads(result.stdout) == [
        {"path": str(tmp_path / "c.png"), "style": "romantic", "caption": expected["saco"][2]}
    ]
