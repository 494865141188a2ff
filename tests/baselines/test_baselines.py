import copy

import pytest
import torch

from stylecap.baselines.model import Baseline
from stylecap.baselines.train import train_baseline
from stylecap.decode.search import write_captions
from stylecap.store.manifest import Request, requests_for
from stylecap.text.vocabulary import Vocabulary
from stylecap.train.finetune import finetune_on_cider
from tests import toy

KINDS = ("showtell", "showatttell", "updown")


def untrained(kind, data):
    torch.manual_seed(0)
    settings, vocabulary = toy.params().baseline.network, Vocabulary.of_corpus(["a b c"], 1)
    return Baseline(kind, settings, vocabulary, ["sad", "glad"], {}, data.grids.width).eval()


def attend(attention, cells, h):
    scores = [attention.score(torch.tanh(attention.w_va(v) + attention.w_ha(h))) for v in cells]
    return torch.cat(scores).softmax(dim=0) @ cells


def showtell(lstm, cells, style, words):
    state = lstm.cell(torch.cat([lstm.as_word(cells.mean(dim=0)), style]))
    for word in words:
        state = lstm.cell(torch.cat([word, style]), state)
        yield state[0]


def showatttell(lstm, cells, style, words):
    state = lstm.first_state(cells.mean(dim=0)).tanh().chunk(2)
    for word in words:
        state = lstm.cell(torch.cat([word, style, attend(lstm.attention, cells, state[0])]), state)
        yield state[0]


def updown(lstm, cells, style, words):
    first = second = (torch.zeros(cells.shape[1]),) * 2
    for word in words:
        first = lstm.attention_lstm(torch.cat([second[0], cells.mean(dim=0), style, word]), first)
        attended = attend(lstm.attention, cells, first[0])
        second = lstm.language_lstm(torch.cat([first[0], attended]), second)
        yield second[0]


@pytest.mark.parametrize("literal", [showtell, showatttell, updown])
def test_each_baseline_is_its_architecture_with_the_style_beside_every_word(toy_data, literal):
    network = untrained(literal.__name__, toy_data)
    requests = [Request("03.jpg", "glad"), Request("01.jpg", "sad"), Request("03.jpg", "sad")]
    grids, tokens = toy_data.grids.of(requests), torch.tensor([[1, 3, 4, 5]] * 3)
    ours = network.read(requests, grids).logits(torch.arange(3), tokens, tokens > 0)
    expected = []
    for photo, style in requests:
        (cells,) = network.project(torch.from_numpy(toy_data.grids.read([photo])))
        vector, lstm = network.style.weight[network.styles.index(style)], network.lstm
        expected += map(lstm.w_o, literal(lstm, cells, vector, lstm.embedding(tokens[0])))
    torch.testing.assert_close(ours, torch.stack(expected))


@pytest.mark.parametrize("kind", KINDS)
def test_a_baseline_learns_things_and_styles_and_is_saved_whole(toy_data, tmp_path, kind):
    params = toy.params(
        baseline__network={"hidden": 32},
        baseline_train={"epochs": 25, "batch_size": 12, "learning_rate": 0.02},
    )
    data, settings = (toy_data.captions, toy_data.grids), (params.baseline, params.baseline_train)
    network = train_baseline(kind, *data, *settings, toy.run(tmp_path))
    finetune_on_cider(copy.deepcopy(network), *data, params.baseline_finetune, toy.run(tmp_path))
    network.save(tmp_path / "model")
    network = Baseline.load(tmp_path / "model")
    requests = requests_for(toy_data.photos, toy_data.captions, list(toy.ENDINGS), "test")
    texts = write_captions(
        lambda some: network.read(some, toy_data.grids.of(some)), requests, params.image_graphs
    )
    written = list(zip(requests, texts, strict=True))
    assert sum(toy_data.things[photo] in text for (photo, _), text in written) >= 10  # of 12
    assert all(text.endswith(toy.ENDINGS[style]) for (_, style), text in written)
