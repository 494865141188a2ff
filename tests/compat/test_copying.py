"""The pointer: it writes words that no training text had, the same way by step and all at once."""

import random

import pytest
import torch

from stylecap.decode.search import write_captions
from stylecap.memcap.decompose import Decomposition
from stylecap.memcap.graphs.parsing import load_parser, sentence_graphs
from stylecap.memcap.model import Memcap
from stylecap.memcap.sentences import TrainingText
from stylecap.memcap.train import pretrain_memcap, train_memcap
from stylecap.store.manifest import Caption
from stylecap.text.scene_graph import SceneGraph, read_graphs, write_graphs
from stylecap.text.vocabulary import Vocabulary
from tests import toy

THINGS = ["dog", "boat", "horse", "kite", "cat", "bus", "girl", "table", "apple", "owl"]
PLACES = ["beach", "hill", "street", "field", "roof", "bed"]
ABSENT = [("zebra", "glacier"), ("accordion", "dune"), ("walrus", "hill"), ("dog", "pier")]
GRAPHS = [
    SceneGraph(("dog", "pier"), words=("an", "dog", "on", "pier", "on", "a", "dog")),
    SceneGraph(),
    SceneGraph(("zebra",), words=("zebras",)),
]


def scene(thing, place):
    graph = SceneGraph((thing, place), (), ((0, "on", 1),), (thing, "on", place))
    return f"the {thing} is on the {place}", graph


def learn(folder, copies):
    rng, captions, rows, graphs = random.Random(0), [], [], {}
    for number in range(240):
        name, style = str(number), "romantic" if number % 2 else "factual"
        text, graphs[name] = scene(rng.choice(THINGS), rng.choice(PLACES))
        labels = [0] * 6 + [1] * 2 * (number % 2)
        text += " in love" * (number % 2)
        captions.append(Caption(name, None, style, text, "train", "toy"))
        rows.append(Decomposition(name, style, "train", text.split(), labels, []))
    phase = {"epochs": 8, "batch_size": 12, "learning_rate": 0.02}
    params = toy.params(memcap={"copies": copies}, memcap_pretrain=phase, memcap_train=phase)
    corpus, settings = TrainingText(rows, graphs), (params.memcap, params.memcap_pretrain)
    network = pretrain_memcap(corpus, captions, {}, *settings, toy.run(folder))
    train_memcap(network, corpus, params.memcap_train, toy.run(folder))
    network.save(folder / "model")
    return Memcap.load(folder / "model")


@pytest.mark.parametrize("copies", [True, False])
def test_things_that_no_training_text_names_are_kept_only_by_copying(tmp_path, copies):
    network, (texts, graphs) = (
        learn(tmp_path, copies),
        zip(*(scene(*s) for s in ABSENT), strict=True),
    )
    written = write_captions(
        lambda some: network.read(some, ["romantic"] * len(some)), graphs, toy.params().image_graphs
    )
    right = [own == f"{text} in love" for own, text in zip(written, texts, strict=True)]
    assert right == [copies] * len(ABSENT), written


@pytest.fixture
def untrained():
    torch.manual_seed(0)
    settings = toy.params(memcap={"copies": True}).memcap
    return Memcap(settings, Vocabulary.of_corpus(["a dog on an old hill"], 1), ["romantic"]).eval()


def test_a_caption_is_as_likely_step_by_step_as_at_once_and_in_any_batch(untrained):
    text, decoder = "a dog on the pier on a dog dog", untrained.read(GRAPHS, None)
    caption, state, steps = decoder.vocabulary.encode(text), decoder.decoding_state(), []
    state.keep(torch.tensor([2, 0]))
    for last, token in zip([decoder.vocabulary.start, *caption], caption, strict=False):
        steps.append(state.step(torch.tensor([last, last])).log_softmax(dim=1)[1, token])
    alone = untrained.read(GRAPHS[:1], None)
    for each in (decoder, alone):
        at_once = toy.log_probability(each, 0, each.vocabulary.encode(text))
        torch.testing.assert_close(at_once, torch.stack(steps))


def test_an_unknown_word_can_be_written_once_and_only_for_its_own_graph(untrained):
    decoder = untrained.read(GRAPHS, None)
    twice = decoder.vocabulary.encode("zebras zebras")
    possible = [(toy.log_probability(decoder, row, twice)[:2] > -15).tolist() for row in range(3)]
    assert possible == [[False, False], [False, False], [True, False]]


def test_a_graph_keeps_its_words_as_the_sentence_had_them(tmp_path):
    parser = load_parser(toy.params().parse)
    (graph,) = sentence_graphs(parser, ["Two striped zebras are standing on a glacier."])
    write_graphs(tmp_path / "graphs", {"a": graph})
    assert graph.objects == ("zebra", "glacier")
    words = read_graphs(tmp_path / "graphs")["a"].words
    assert words == ("two", "striped", "zebras", "are", "standing", "on", "a", "glacier")
