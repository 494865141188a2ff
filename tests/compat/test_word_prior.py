"""The word prior, with vectors that put each thing's word where its photos are."""

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from torch.nn import functional as F

from stylecap.compat import word_prior
from stylecap.saco.index import training_triplets
from stylecap.saco.model import Saco
from stylecap.store.manifest import Request
from tests import toy

OURS = {"word_prior": True, "centred": True, "feature_dropout": 0.5}
SIGLIP = {"backend": "siglip"}


def pooled(data, photos):
    """The toy grids' second half, which tells the place, stands for the pooled vector."""
    return torch.from_numpy(data.grids.read(photos)[:, 0, 8:]).float()


def vectors(data, words):
    looks = dict(zip(toy.PLACES, pooled(data, ["00.jpg", "01.jpg", "02.jpg"]), strict=True))
    noise = 0.1 * torch.randn(len(words), 8, generator=torch.Generator().manual_seed(0))
    return torch.stack([looks.get(word, torch.ones(8)) for word in words]) + noise


@pytest.fixture
def network(toy_data, monkeypatch):
    monkeypatch.setattr(word_prior, "word_vectors", lambda _, __, words: vectors(toy_data, words))
    torch.manual_seed(0)
    settings = toy.params(saco__network=OURS, features=SIGLIP).saco.network
    triplets = training_triplets(toy_data.captions)
    return Saco.untrained(settings, triplets, toy_data.grids).eval()


def test_a_match_is_a_cosine_less_its_means_over_training_photos_and_words(network, toy_data):
    requests = [Request(photo.id, "romantic") for photo in toy_data.photos]
    words = F.normalize(vectors(toy_data, network.vocabulary.tokens))
    cosines = F.normalize(pooled(toy_data, [r.photo for r in requests])) @ words.T
    training = [photo.split == "train" for photo in toy_data.photos]
    expected = cosines - cosines[training].mean(dim=0)
    expected -= expected.mean(dim=1, keepdim=True)
    expected[:, :3] = 0  # the end, the start and the unknown word
    found = network.read(requests, toy_data.grids.of(requests)).matches
    torch.testing.assert_close(found, expected / expected[training].std(), atol=1e-4, rtol=1e-4)
    best = [network.vocabulary.tokens[i] for i in found[-3:].argmax(dim=1)]
    assert best == list(toy.PLACES)


def test_the_logits_gain_the_gate_times_the_match(network, toy_data):
    requests = [Request("01.jpg", "romantic"), Request("30.jpg", "factual")]
    grids, start = toy_data.grids.of(requests), torch.full([2], network.vocabulary.start)
    without = network.decoder(network.encode(requests, grids)).decoding_state().step(start)
    ours = network.read(requests, grids).decoding_state().step(start)
    torch.testing.assert_close(ours - without, 0.3 * network.read(requests, grids).matches)


def test_each_caption_keeps_its_own_photos_matches_as_others_end(network, toy_data):
    network.prior.gate.weight.data.normal_()
    requests = [Request(photo.id, "humorous") for photo in toy_data.photos[:8]]
    decoder = network.read(requests, toy_data.grids.of(requests))
    state, start, kept = decoder.decoding_state(), decoder.vocabulary.start, torch.tensor([7, 2, 2])
    state.step(torch.full([8], start))
    state.keep(kept)
    tokens = torch.tensor([[start, 5]] * 3)
    expected = decoder.logits(kept, tokens, tokens >= 0)[1::2]
    torch.testing.assert_close(state.step(tokens[:, 1]), expected, atol=1e-4, rtol=1e-4)


def test_a_saved_model_needs_no_text_tower(network, toy_data, tmp_path):
    network.save(tmp_path)
    assert toy.same_weights(Saco.load(tmp_path), network)
    training = [photo.id for photo in toy_data.photos if photo.split == "train"]
    mean = toy_data.grids.read(training).mean(axis=(0, 1), dtype=np.float64)
    np.testing.assert_allclose(Saco.load(tmp_path).encoder.centre, mean, atol=1e-4)


def test_words_that_look_alike_start_with_like_embeddings(network):
    dog, boat, beach = network.gpt2.wte(
        torch.tensor(network.vocabulary.word_ids(["dog", "boat", "beach"]))
    )[:, :8]
    assert (dog - boat).norm() < (dog - beach).norm() / 2


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"saco__network": OURS}, "set `features.backend: siglip`"),
        ({"saco__network": OURS | {"pretrained": "gpt2"}, "features": SIGLIP}, "whole words"),
    ],
)
def test_it_is_refused_where_it_would_mean_nothing(sections, cause):
    with pytest.raises(ValidationError, match=cause):
        toy.params(**sections)
