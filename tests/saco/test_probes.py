"""The direct measures, against literal versions, and what the contrasts do to a network."""

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from stylecap.saco.probes import probe, probed_triplets
from stylecap.saco.retrieval import weights_in
from stylecap.store.manifest import Request
from stylecap.train.step import TrainStep
from tests import toy
from tests.saco.test_equations import literal, make_task, plan


def test_the_probes_are_those_of_one_triplet_at_a_time(toy_data):
    network, grids = make_task(toy_data).network, toy_data.grids
    triplets = probed_triplets(toy_data.captions, network.styles, "val", 100)
    assert [(c.style, c.split) for c in triplets] == [
        (style, "val") for style in ("humorous", "romantic") for _ in range(6)
    ]

    def score(caption, photo, style=None):
        asked = [Request(photo.image, style or caption.style)]
        tokens = network.vocabulary.encode(caption.text)
        return toy.log_probability(network.read(asked, grids.of(asked)), 0, tokens).sum().item()

    found = probe(network, triplets, grids)
    for n, own in enumerate(triplets):
        before, after, third = (triplets[n // 6 * 6 + (n + step) % 6] for step in (-1, 1, 2))
        other = "romantic" if own.style == "humorous" else "humorous"
        asked = [Request(own.image, own.style), Request(own.image, other)]
        one, two = network.style_attention(asked, grids.of(asked))
        lead, rival = score(own, own) - score(own, third), score(before, own) - score(before, after)
        expected = {
            "wrong_photo": score(own, own) > score(own, after),
            "wrong_caption": lead > rival,
            "wrong_style": score(own, own) > score(own, own, other),
            "attention_shift": (one - two).abs().sum().item() / 2,
        }
        expected = {name: float(value) for name, value in expected.items()}
        assert {name: each[n] for name, each in found.items()} == pytest.approx(expected, abs=1e-5)


def test_a_network_that_ignores_the_style_is_at_chance(toy_data):
    network = make_task(toy_data).network
    network.encoder.style.weight.data[:] = 1
    found = probe(
        network, probed_triplets(toy_data.captions, network.styles, "val", 100), toy_data.grids
    )
    assert (found["wrong_style"].mean(), found["attention_shift"].max()) == (0.5, pytest.approx(0))


def test_too_few_photos_are_not_probed(toy_data):
    network = make_task(toy_data).network
    few = probed_triplets(toy_data.captions, network.styles, "val", 2)
    assert probe(network, few, toy_data.grids) == {}


def test_visual_neighbours_look_alike_whatever_their_tags(toy_data):
    task = make_task(toy_data, saco={"neighbours": "visual"}, saco_train={"anchor_share": 1.0})
    task.index.vectors[:, : task.index.classes] = 0
    epoch = plan(task, 0)
    assert (epoch.metrics["skipped"], epoch.metrics["object_weight"]) == (0, 0)
    first = np.arange(0, len(task.requests), 4)  # a row of each photo; those 12 apart are twins
    scores = task.index.scores(first, first, weights_in(0, task.saco))
    assert (np.argsort(-scores)[:, 1] == (np.arange(24) + 12) % 24).all()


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
