from dataclasses import replace

import numpy as np
import pytest
import torch
from pycocoevalcap.cider.cider import Cider
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

from stylecap.compat import neighbours as module
from stylecap.compat.neighbours import Neighbours
from stylecap.compat.ranker import Evidence, Ranker
from stylecap.config import RankingSettings, WritingSettings
from stylecap.decode.writer import Writer
from stylecap.errors import InputError
from stylecap.eval.cider import CiderD
from stylecap.packing import pack_model, read_writing
from stylecap.saco.model import Saco
from stylecap.store.grids import photo_vectors
from stylecap.store.manifest import Caption, Request
from tests import toy

HELD_OUT = [f"{n}.jpg" for n in range(24, 36)]


def mean_cells(data, names):
    return data.grids.read(names).astype(np.float32).mean(axis=1)


@pytest.mark.parametrize("nearest", [7, 1024])
def test_overlap_is_scikit_learns_regression_of_pycocoevalcaps_cider(
    toy_data, monkeypatch, nearest
):
    monkeypatch.setattr(module, "NEAREST", nearest)
    monkeypatch.setattr(module, "AT_ONCE", 10)
    # Of one length and with no word twice, where the score is a dot product.
    texts = {
        f"{n:02}.jpg": [f"{toy.THINGS[n % 4]} is on {toy.PLACES[n % 3]}", f"one {n % 2} of it"]
        for n in range(24)
    }
    rows = [Caption("c", p, "factual", t, "train", "toy") for p, own in texts.items() for t in own]
    cider = CiderD([text.split() for text in own] for own in texts.values())
    fitted, (photo,) = Neighbours.fit(rows, toy_data.grids, cider), mean_cells(toy_data, ["30.jpg"])
    candidates = ["horse is on beach", "dog is on mars", "one 0 of hill", "no word is known"]
    found = fitted.overlap([text.split() for text in candidates], fitted.expected(photo), cider)

    scores = [Cider().compute_score(texts, {p: [text] for p in texts})[1] for text in candidates]
    vectors = mean_cells(toy_data, list(texts))
    known, asked = (normalize(each - vectors.mean(axis=0)) for each in (vectors, photo[None]))
    near = np.argsort(-known @ asked[0])[:nearest]
    model = KernelRidge(alpha=0.5, kernel="rbf", gamma=1.0)  # |a - b|^2 is 2 - 2 cos
    (expected,) = model.fit(known[near], np.transpose(scores)[near]).predict(asked)
    np.testing.assert_allclose(found, expected, atol=0.01)
    assert found[0] > 1


def test_a_photos_vector_is_siglips_pooled_one_or_else_its_mean_cell():
    grids = np.array([[[1, 2, 7, 8], [3, 4, 7, 8]]], np.float16)
    assert photo_vectors(grids, {"backend": "siglip"}).tolist() == [[7, 8]]
    assert photo_vectors(grids, {"backend": "timm"}).tolist() == [[2, 3, 7, 8]]


def test_neighbours_learn_nothing_from_held_out_photos(toy_data, ranker, tmp_path):
    trained = [caption for caption in toy_data.captions if caption.split == "train"]
    for name, captions in (("all", toy_data.captions), ("trained", trained)):
        Neighbours.fit(captions, toy_data.grids, ranker.cider).save(tmp_path / name)
    assert (tmp_path / "all").read_bytes() == (tmp_path / "trained").read_bytes()


def test_one_training_photo_predicts_nothing(toy_data, ranker, tmp_path):
    unpaired = [replace(caption, image=None) for caption in toy_data.captions[4:]]
    Neighbours.fit(toy_data.captions[:4] + unpaired, toy_data.grids, ranker.cider).save(
        tmp_path / "one"
    )
    fitted = Neighbours.load(tmp_path / "one")
    expected = fitted.expected(*mean_cells(toy_data, ["00.jpg"]))
    assert fitted.overlap([["a", "dog"], []], expected, ranker.cider).tolist() == [0, 0]


def test_a_caption_far_longer_than_the_samples_is_expected_to_score_less(toy_data, ranker):
    ranker = Ranker.fit(toy_data.captions, ranker.classifier, toy_data.grids)
    expected = ranker.neighbours.expected(*mean_cells(toy_data, ["24.jpg"]))
    texts = ["a dog", "a dog is on the beach near a"]
    scores = ranker.scores(
        texts, np.zeros(2), "romantic", Evidence(expected=expected), continuations=1
    )
    plain = ranker.neighbours.overlap([text.split() for text in texts], expected, ranker.cider)
    np.testing.assert_allclose(scores.neighbours / plain, [1, np.exp(-0.5)])


@pytest.fixture
def packed(toy_data, classifiers, tmp_path):
    """An untrained network that ranks by neighbours alone."""
    torch.manual_seed(0)
    trained = [caption for caption in toy_data.captions if caption.split == "train"]
    Saco.untrained(toy.params().saco.network, trained, toy_data.grids).save(tmp_path / "trained")
    weights = {"style": 0.0, "variety": 0.0, "fluency": 0.0, "neighbours": 1000.0}
    ranking = RankingSettings(samples=300, temperature=5.0, **weights)
    settings = WritingSettings(beam_size=1, max_words=1, length_penalty=1.0, ranking=ranking)
    grids, out = toy_data.folder / "grid.h5", tmp_path / "model"
    pack_model(tmp_path / "trained", out, settings, toy_data.captions, classifiers, grids)
    return out


def test_a_packed_model_names_what_similar_photos_showed(toy_data, packed):
    network, requests = Saco.load(packed), [Request(name, "romantic") for name in HELD_OUT[::-1]]
    grids = toy_data.grids.of(requests[::-1])
    written = Writer(*read_writing(packed), True).write(
        lambda some: network.read(some, grids), requests
    )
    for (photo, _), (word,) in zip(requests, written, strict=True):
        assert word in (toy_data.things[photo], toy.PLACES[int(photo[:2]) % 3])


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("{")])
def test_damaged_neighbours_are_named(packed, damage):
    damage(packed / "ranker/neighbours.safetensors")
    with pytest.raises(InputError, match=r"neighbours\.safetensors.*cannot be read"):
        read_writing(packed)
