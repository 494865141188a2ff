import json
from dataclasses import replace

import faiss
import pytest
import torch
from torch.nn import functional as F
from transformers import AutoModelForCausalLM

from stylecap.decode.search import write_captions
from stylecap.errors import InputError
from stylecap.saco.index import build_object_index, training_triplets
from stylecap.saco.model import Saco
from stylecap.saco.train import IndexFiles, SacoTraining, train_saco
from stylecap.store.manifest import requests_for
from stylecap.train.finetune import finetune_on_cider
from stylecap.train.step import TrainStep
from tests import toy
from tests.saco.test_equations import literal, make_task, plan


def trained(data, folder, epochs, captions=None, seconds=60, saco=()):
    params = toy.params(
        saco={"neighbours": "objects", **dict(saco)},
        saco__network={"width": 32, "dropout": 0.05},
        saco_train={
            "epochs": epochs,
            "batch_size": 8,
            "learning_rate": 0.006,
            "anchor_share": 0.1,
        },
    )
    captions = captions or data.captions
    files = IndexFiles(*(folder / name for name in ("o", "rows", "last.faiss", "mining", "notes")))
    build_object_index(captions, data.objects, params.index, files.objects, files.rows)
    run = toy.run(folder, seconds)
    return train_saco(captions, data.grids, files, params.saco, params.saco_train, run)


def written(network, data):
    requests = requests_for(data.photos, data.captions, network.styles, "test")
    texts = write_captions(
        lambda some: network.read(some, data.grids.of(some)), requests, toy.params().generate.saco
    )
    return dict(zip(requests, texts, strict=True))


def test_saco_learns_things_and_styles_and_is_saved_whole(toy_data, tmp_path):
    trained(toy_data, tmp_path, 25).save(tmp_path / "model")
    captions = written(Saco.load(tmp_path / "model"), toy_data)
    assert (
        sum(toy_data.things[photo] in text for (photo, _), text in captions.items()) >= 14
    )  # of 18
    for (_, style), text in captions.items():
        assert [text.endswith(end) for end in toy.ENDINGS.values()] == [
            style == s for s in toy.ENDINGS
        ]
    assert [row["epoch"] for row in json.loads((tmp_path / "mining").read_text())] == list(
        range(25)
    )
    for name in ("svc", "stc"):  # which stay high if they have no weight
        curve = (tmp_path / f"curves/plots/metrics/train/{name}.tsv").read_text().split()[3::2]
        assert sum(map(float, curve[-5:])) < 0.5 * sum(map(float, curve[:5]))
    assert faiss.read_index(str(tmp_path / "last.faiss")).d == 7 + 16 + 2 * 32

    (tmp_path / "model/model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"model.safetensors: the weights are missing, damaged"):
        Saco.load(tmp_path / "model")


def test_test_captions_change_nothing_that_is_learnt(toy_data, tmp_path):
    other = [replace(c, text="a leak") if c.split == "test" else c for c in toy_data.captions]
    networks = []
    for name, captions in (("one", toy_data.captions), ("other", other)):
        networks.append(network := trained(toy_data, tmp_path / name, 2, captions))
        settings = toy.params().saco_finetune
        finetune_on_cider(network, captions, toy_data.grids, settings, toy.run(tmp_path / name))
    assert toy.same_weights(*networks)


def test_a_run_killed_within_an_epoch_mines_the_same_examples_again(
    toy_data, tmp_path, monkeypatch
):
    whole, steps = trained(toy_data, tmp_path / "whole", 3), iter(range(12))

    def dies(*_):
        if next(steps, None) is None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(SacoTraining, "after_step", dies)
        with pytest.raises(KeyboardInterrupt):
            trained(toy_data, tmp_path / "killed", 3, seconds=0)
    assert toy.same_weights(whole, trained(toy_data, tmp_path / "killed", 3))
    for name in ("last.faiss", "mining", "notes"):
        assert (tmp_path / "whole" / name).read_bytes() == (tmp_path / "killed" / name).read_bytes()


@pytest.mark.parametrize(("weight", "part"), [("alpha", 0), ("beta", 2)])
def test_each_contrast_parts_a_photos_styles_as_the_caption_loss_alone_does_not(
    toy_data, tmp_path, weight, part
):
    """Eq. 5 works on r, and Eq. 10 on h."""

    def likeness(value):
        saco = {"alpha": 0, "beta": 0, weight: value}
        saco |= {"style_negatives": True, "projection_head": False}
        task = make_task(toy_data, saco=saco, saco_train={"anchor_share": 1.0})
        step = TrainStep(task, task.settings, toy.run(tmp_path))
        for n, (batch, parts) in enumerate(step.load(plan(task, 0).batches * 8)):
            step(batch, parts, n, 0.01)
        humorous, romantic = (
            torch.stack([literal(task, row)[part] for row in range(first, 48, 4)])
            for first in (2, 3)
        )
        return F.cosine_similarity(humorous, romantic).mean().item()

    assert likeness(0.5) < likeness(0) - 0.2


def test_grouping_captions_by_length_changes_no_state(toy_data):
    triplets = training_triplets(toy_data.captions)
    network = Saco.untrained(toy.params().saco.network, triplets, toy_data.grids).eval()
    torch.manual_seed(0)
    memory, inputs = torch.randn(7, 50, network.settings.width), torch.randint(7, (90,))
    tokens = torch.randint(len(network.vocabulary), (90, 20))
    mask = torch.arange(20) < torch.randint(1, 21, (90, 1))
    at_once = network.gpt2(tokens, encoder_hidden_states=memory[inputs]).last_hidden_state
    grouped = network.decoder(memory).states(inputs, tokens, mask)
    torch.testing.assert_close(grouped[mask], at_once[mask], atol=1e-4, rtol=1e-4)


@pytest.mark.slow
def test_a_pretrained_decoder_starts_out_as_the_published_language_model(toy_data):
    shape = {"pretrained": "distilbert/distilgpt2"}
    settings, triplets = (
        toy.params(saco__network=shape).saco.network,
        training_triplets(toy_data.captions),
    )
    network = Saco.untrained(settings, triplets, toy_data.grids).eval()
    tokens = torch.tensor([[network.vocabulary.start, *network.vocabulary.encode("a dog runs")]])
    decoder = network.decoder(torch.randn(1, 50, 768))
    published = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    ours = decoder.logits(torch.tensor([0]), tokens, tokens >= 0)
    torch.testing.assert_close(ours, published(tokens).logits[0], atol=1e-3, rtol=1e-4)
    states = decoder.states(torch.tensor([0]), tokens, tokens >= 0)[0]
    with torch.autocast("cpu"):
        torch.testing.assert_close(decoder.head(states, torch.zeros(len(states), dtype=int)), ours)
