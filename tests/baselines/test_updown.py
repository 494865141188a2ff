from dataclasses import replace

import numpy as np
import pytest
import torch

from stylecap.baselines.train import train_updown
from stylecap.baselines.updown import FeatureReader, ImageFeatures, UpDown
from stylecap.decode.search import write_captions
from stylecap.errors import StylecapError
from tests import toy
from tests.decode.test_search import lstm_decoder

ENOUGH = {
    "updown": {"epochs": 35, "batch_size": 12, "learning_rate": 0.02},
    "updown__network": {"hidden": 32},
}


def test_steps_follow_memcaps_eq_5_and_6():
    decoder = lstm_decoder("a b c", 4)
    lstm, tokens = decoder.lstm, torch.tensor([[1, 3, 4, 5]] * 4)
    at = lstm.attention
    ours = decoder.logits(torch.arange(4), tokens, tokens > 0).unflatten(0, (4, 4))
    for row in range(4):
        u = list(decoder.encoded.vectors[row][decoder.encoded.mask[row]])
        h1, c1, h2, c2 = (part[row] for part in decoder.state)
        for t, token in enumerate(tokens[row]):
            x = torch.cat([h2, sum(u) / len(u), lstm.embedding.weight[token]])
            h1, c1 = lstm.attention_lstm(x, (h1, c1))
            scores = [at.score(torch.tanh(at.w_va(u_p) + at.w_ha(h1))) for u_p in u]
            gamma = torch.cat(scores).softmax(dim=0)
            attended = sum(weight * u_p for weight, u_p in zip(gamma, u, strict=True))
            h2, c2 = lstm.language_lstm(torch.cat([h1, attended]), (h2, c2))
            torch.testing.assert_close(ours[row, t], lstm.w_o(h2))


@pytest.mark.parametrize("reads", ["features", "objects"])
def test_updown_learns_to_name_things_from_the_grid_or_from_regions(toy_data, tmp_path, reads):
    params, reader = toy.params(**ENOUGH), FeatureReader(toy_data.folder, reads)
    train_updown(toy_data.captions, reader, params.updown, toy.run(tmp_path)).save(tmp_path / "m")
    network, photos = (
        UpDown.load(tmp_path / "m"),
        [p.id for p in toy_data.photos if p.split == "test"],
    )
    texts = write_captions(
        lambda some: network.read(reader.read(some)), photos, params.image_graphs
    )
    assert all(toy_data.things[photo] in text for photo, text in zip(photos, texts, strict=True))
    assert network.vocabulary.decode(network.vocabulary.encode("love")) == "<unk>"

    nothing = ImageFeatures(np.zeros((1, 4, 16), np.float16), np.zeros(1, np.int32))
    assert write_captions(lambda _: network.read(nothing), ["blank"], params.image_graphs)[0]


def test_factual_text_without_photos_is_not_enough(toy_data, tmp_path):
    captions = [replace(caption, image=None) for caption in toy_data.captions]
    with pytest.raises(StylecapError, match=r"MemCap needs training photos.*methods.memcap"):
        train_updown(
            captions,
            FeatureReader(toy_data.folder, "features"),
            toy.params().updown,
            toy.run(tmp_path),
        )


def test_one_validation_photo_is_enough_to_choose_a_checkpoint(toy_data, tmp_path):
    captions = [c for c in toy_data.captions if c.split == "train" or c.image == "24.jpg"]
    params, reader = (
        toy.params(**ENOUGH),
        FeatureReader(toy_data.folder, "features"),
    )
    train_updown(captions, reader, params.updown, toy.run(tmp_path))
    scores = (tmp_path / "curves/plots/metrics/val/cider.tsv").read_text().split()[3::2]
    assert float(scores[-1]) > float(scores[0])
