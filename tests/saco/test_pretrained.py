"""SACO on each kind of pretrained decoder: what it learns, what it stores, and its export."""

import json
import shutil
from dataclasses import replace

import faiss
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, BertConfig, BertForMaskedLM, Gemma2Config

from stylecap import Captioner
from stylecap.config import WritingSettings
from stylecap.decode.search import write_captions
from stylecap.errors import InputError, StylecapError
from stylecap.lm.pretrained import Base
from stylecap.packing import pack_model
from stylecap.saco.encoder import PrefixEncoder
from stylecap.saco.index import build_object_index, training_triplets
from stylecap.saco.model import Saco
from stylecap.saco.train import IndexFiles, SacoTraining, train_saco
from stylecap.store.grids import Grids, write_grids
from stylecap.store.manifest import Request, requests_for
from stylecap.train.finetune import finetune_on_cider
from tests import toy
from tests.lm import tiny

each_kind = pytest.mark.parametrize("kind", tiny.KINDS)
REQUESTS = [Request("01.jpg", "romantic"), Request("02.jpg", "humorous")]
PIRATE = "Arr! A {} in Paris. \U0001f43e"


@pytest.fixture(scope="module")
def grids(toy_data, bases, tmp_path_factory):
    """The toy grids, as if the tiny vision-language model had made them."""
    path, ids = tmp_path_factory.mktemp("grids") / "grid.h5", toy_data.grids.ids
    made = toy.params(features={"backend": "vlm", "backbone": bases["vlm"]}).features.model_dump()
    cells = toy_data.grids.read(ids)[:, :4] / 3
    write_grids(path, ids, [False] * len(ids), 0, iter(cells), made)
    return Grids(path)


def settings(name, rank, **training):
    network = {"pretrained": name, "lora_rank": rank, "dropout": 0.0, "cell_dropout": 0.0}
    return toy.params(saco__network=network, saco_train=training)


def trained(data, grids, folder, params, seconds=60, **place):
    files = IndexFiles(*(folder / name for name in ("o", "rows", "last.faiss", "mining", "notes")))
    build_object_index(data.captions, data.objects, params.index, files.objects, files.rows)
    run = replace(toy.run(folder, seconds, val_size=2), **place)
    return train_saco(data.captions, grids, files, params.saco, params.saco_train, run)


def scores(network, grids):
    with torch.no_grad():
        decoder = network.eval().read(REQUESTS, grids.of(REQUESTS))
        return toy.log_probability(decoder, 1, network.vocabulary.encode("a dog on the hill"))


@each_kind
def test_it_learns_a_voice_with_its_capitals_and_emoji(toy_data, grids, bases, tmp_path, kind):
    captions = [
        replace(c, text=PIRATE.format(toy_data.things[c.image])) if c.style == "humorous" else c
        for c in toy_data.captions
        if c.style != "factual"
    ]
    rate = {"learning_rate": 0.02, "contrast_weight": 0.01}
    params = settings(bases[kind], None, epochs=16, batch_size=8, **rate)
    trained(replace(toy_data, captions=captions), grids, tmp_path, params).save(tmp_path / "model")
    network = Saco.load(tmp_path / "model")
    requests = requests_for(toy_data.photos, captions, network.styles, "test")
    texts = write_captions(lambda r: network.read(r, grids.of(r)), requests, params.generate.saco)
    right = 0
    for (photo, style), text in zip(requests, texts, strict=True):
        if style == "humorous":
            right += text == PIRATE.format(toy_data.things[photo])
        else:
            assert text.endswith(toy.ENDINGS[style])
    assert right >= 5  # of 6
    assert len(json.loads((tmp_path / "mining").read_text())) == 16
    width = 24 if kind == "gpt2" else tiny.WIDTH  # of the refreshed index's two learnt parts
    assert faiss.read_index(str(tmp_path / "last.faiss")).d == 7 + 16 + 2 * width


@each_kind
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_an_adapter_learns_and_writes_in_bfloat16(
    toy_data, grids, bases, tmp_path, kind, device, monkeypatch
):
    params = settings(bases[kind], 2, epochs=2, learning_rate=0.02, contrast_weight=0.01)
    device, losses, forward = torch.device(device), [], SacoTraining.forward

    def watched(task, batch):
        terms = forward(task, batch)
        assert torch.get_autocast_dtype(device.type) == torch.bfloat16
        assert torch.is_autocast_enabled(device.type)
        losses.append(terms["caption"].item())
        return terms

    monkeypatch.setattr(SacoTraining, "forward", watched)
    network = trained(toy_data, grids, tmp_path, params, device=device, dtype=torch.bfloat16)
    assert losses[-1] < losses[0]
    network.save(tmp_path / "model")
    exact = scores(Saco.load(tmp_path / "model"), grids)
    monkeypatch.setattr("stylecap.saco.model.compute_dtype", lambda *_: torch.bfloat16)
    merged = Saco.load(tmp_path / "model").to_write(device)
    torch.testing.assert_close(scores(merged, grids).float().cpu(), exact, atol=0.2, rtol=0.02)
    assert all(
        write_captions(lambda r: merged.read(r, grids.of(r)), REQUESTS, params.generate.saco)
    )


@each_kind
def test_both_contrasts_reach_the_encoder_and_one_the_adapter(
    toy_data, grids, bases, tmp_path, kind, monkeypatch
):
    reached, forward = {}, SacoTraining.forward

    def watched(task, batch):
        terms, weights = forward(task, batch), dict(task.network.named_parameters())
        weights = {name: weight for name, weight in weights.items() if weight.requires_grad}
        for loss in {"svc", "stc"} & terms.keys():
            found = torch.autograd.grad(
                terms[loss], list(weights.values()), retain_graph=True, allow_unused=True
            )
            moved = (n for n, g in zip(weights, found, strict=True) if g is not None and g.any())
            reached[loss] = " ".join(moved)
        return terms

    monkeypatch.setattr(SacoTraining, "forward", watched)
    trained(toy_data, grids, tmp_path, settings(bases[kind], 2, epochs=1))
    assert "encoder.layers" in reached["svc"]
    assert "encoder.layers" in reached["stc"]
    assert "lora_A" in reached["stc"]


@each_kind
def test_with_lora_only_what_is_trained_is_kept(
    toy_data, grids, bases, tmp_path, kind, monkeypatch
):
    params = settings(bases[kind], 2, epochs=2)
    network = trained(toy_data, grids, tmp_path, params, seconds=0)
    finetune = params.saco_finetune.model_copy(update={"factual_share": 0.0, "samples": 1})
    finetune_on_cider(network, toy_data.captions, grids, finetune, toy.run(tmp_path / "tuned"))
    network.save(tmp_path / "model")

    stored = load_file(tmp_path / "model/model.safetensors")
    with np.load(tmp_path / "checkpoint.npz") as arrays:
        kept = {key.removeprefix("best/network.") for key in arrays if key.startswith("best/")}
    assert kept == set(stored)
    of_decoder = [name for name in stored if name.startswith(("lm.", "gpt2."))]
    assert all("lora_" in name or "cross" in name for name in of_decoder)
    assert all(stored[name].any() for name in of_decoder if "lora_B" in name)
    config = json.loads((tmp_path / "model/config.json").read_text())
    assert config["base"] == {"name": bases[kind], "revision": None, "kind": kind}

    loaded = Saco.load(tmp_path / "model")
    assert toy.same_weights(loaded, network)
    torch.testing.assert_close(scores(loaded, grids), scores(network, grids))
    monkeypatch.setattr("stylecap.saco.model.compute_dtype", lambda *_: torch.float32)
    merged = loaded.to_write(torch.device("cpu"))
    assert not any("lora_" in name for name in merged.state_dict())
    torch.testing.assert_close(scores(merged, grids), scores(network, grids), atol=1e-3, rtol=0)


def test_an_adapter_that_lacks_a_weight_is_refused(toy_data, grids, bases, tmp_path):
    triplets = training_triplets(toy_data.captions)
    network = Saco.untrained(settings(bases["llama"], 2).saco.network, triplets, grids)
    network.lm.body.layers[0].mlp.up_proj.requires_grad_(False)
    network.save(tmp_path)
    with pytest.raises(InputError, match="missing, damaged"):
        Saco.load(tmp_path)


@torch.no_grad()
def test_gpt2_brings_its_size_and_starts_out_as_it_was_published(toy_data, grids, bases):
    triplets = training_triplets(toy_data.captions)
    network = Saco.untrained(settings(bases["gpt2"], 2).saco.network, triplets, grids).eval()
    shape = network.settings.width, network.settings.heads, network.settings.decoder_layers
    assert shape == (24, 3, 1)
    tokens = torch.tensor([[network.vocabulary.start, *network.vocabulary.encode("a dog")]])
    ours = network.read(REQUESTS, grids.of(REQUESTS)).logits(torch.tensor([0]), tokens, tokens >= 0)
    theirs = AutoModelForCausalLM.from_pretrained(bases["gpt2"])(tokens).logits[0]
    torch.testing.assert_close(ours, theirs[:, : ours.shape[1]], atol=1e-4, rtol=1e-4)


def test_a_vision_language_model_starts_from_its_own_tokens(toy_data, grids, bases):
    network, triplets = settings(bases["vlm"], 2).saco.network, training_triplets(toy_data.captions)
    encoded = Saco.untrained(network, triplets, grids).encode(REQUESTS, grids.of(REQUESTS))
    assert encoded[:, :-1].tolist() == grids.of(REQUESTS).cells.tolist()
    with pytest.raises(StylecapError, match=r"Set `features\.backend: vlm`"):
        Saco.untrained(network, triplets, toy_data.grids)


def test_a_model_of_another_kind_is_refused(toy_data, tmp_path):
    small = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "vocab_size": 9}
    BertForMaskedLM(BertConfig(**small)).save_pretrained(tmp_path)
    network = settings(str(tmp_path), None).saco.network
    with pytest.raises(StylecapError, match="is a `bert` model"):
        Saco.untrained(network, training_triplets(toy_data.captions), toy_data.grids)


def test_a_model_that_caps_its_logits_is_refused(tmp_path):
    Gemma2Config(architectures=["Gemma2ForCausalLM"]).save_pretrained(tmp_path)
    with pytest.raises(StylecapError, match="is a `gemma2` model"):
        Base(str(tmp_path)).kind  # noqa: B018


def test_the_cells_that_dropout_leaves_keep_their_places_in_a_prefix():
    network = toy.params(saco__network={"cell_dropout": 0.5}).saco.network
    grids, one = torch.rand(1, 40, 6) + 1, torch.tensor([0])
    visual = PrefixEncoder(network, 6, torch.randn(1, 6), True)(grids, one, one)[:, :-1]
    kept = visual.any(dim=2)
    assert 0 < kept.sum() < 40
    assert torch.equal(visual[kept], grids[kept])


@pytest.mark.parametrize(("size", "cells"), [(None, 4), (32, 16)])
def test_a_captioner_sees_photos_at_the_size_for_writing(
    toy_data, bases, tmp_path, monkeypatch, size, cells
):
    name, grids = bases["vlm"], tmp_path / "grid.h5"
    made = toy.params(features={"backend": "vlm", "backbone": name, "size": 16}).features
    write_grids(grids, ["a"], [False], 0, iter([np.zeros((4, 16))]), made.model_dump())
    triplets = training_triplets(toy_data.captions)
    Saco.untrained(settings(name, 2).saco.network, triplets, Grids(grids)).save(tmp_path / "net")
    writing = WritingSettings(beam_size=1, max_words=2, length_penalty=0, photo_size=size)
    pack_model(tmp_path / "net", tmp_path / "model", writing, triplets, tmp_path)
    (tmp_path / "params.yaml").write_text(f"pretrained: {name}")  # so that it may be loaded
    seen, encode = [], Saco.encode
    monkeypatch.setattr(Saco, "encode", lambda *given: seen.append(given[2]) or encode(*given))
    Captioner.load(tmp_path / "model", "cpu").caption(Image.new("RGB", (9, 9)), "romantic")
    assert [batch.cells.shape for batch in seen] == [(1, cells, 16)]


@each_kind
def test_an_export_needs_no_base(toy_data, bases, tmp_path, kind):
    name = str(shutil.copytree(bases[kind], tmp_path / "base"))
    features = {"backend": "vlm", "backbone": name, "size": 16}
    if kind != "vlm":
        features = {"backbone": "test_resnet", "weights": "random"}
    made, width = toy.params(features=features).features.model_dump(), 16 if kind == "vlm" else 96
    write_grids(tmp_path / "grid.h5", ["a"], [False], 0, iter([np.zeros((4, width))]), made)
    triplets = training_triplets(toy_data.captions)
    network = Saco.untrained(settings(name, 2).saco.network, triplets, Grids(tmp_path / "grid.h5"))
    network.save(tmp_path / "model")
    (tmp_path / "params.yaml").write_text(f"pretrained: {name}")  # so that it may be loaded
    photo, captioner = Image.new("RGB", (9, 9), "red"), Captioner.load(tmp_path / "model", "cpu")
    written = captioner.caption(photo, "romantic")
    captioner.export(tmp_path / "export")
    shutil.rmtree(name)
    assert Captioner.load(tmp_path / "export", "cpu").caption(photo, "romantic") == written
    assert f"LoRA of rank 2 on `{name}`" in (tmp_path / "export/README.md").read_text()
    with pytest.raises(StylecapError, match=r"saco\.network\.pretrained: cannot load"):
        Captioner.load(tmp_path / "model", "cpu")
