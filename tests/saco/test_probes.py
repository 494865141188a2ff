"""The probes, against literal versions of them."""

import pytest

from stylecap.saco.probes import probe, probe_saco, probed_triplets
from stylecap.store.manifest import Request
from tests import toy
from tests.saco.test_equations import make_task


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


def test_the_probes_keep_within_the_micro_batch(toy_data, tmp_path):
    network, run, sizes = make_task(toy_data).network, toy.run(tmp_path), []
    network.gpt2.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    whole = probe_saco(network, toy_data.captions, toy_data.grids, run)
    assert set(sizes) == {12}
    sizes.clear()
    assert probe_saco(network, toy_data.captions, toy_data.grids, run, 5) == pytest.approx(whole)
    assert set(sizes) == {5, 2}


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
