"""MemCap from captions to captions, through the real parser, decomposer and three phases."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from stylecap.decode.search import write_captions
from stylecap.errors import StylecapError
from stylecap.memcap.decompose import decompose_captions
from stylecap.memcap.graphs.parsing import content_graphs, load_parser, parse_texts, sentence_graphs
from stylecap.memcap.model import Memcap
from stylecap.memcap.sentences import TrainingText
from stylecap.memcap.train import (
    Likelihood,
    MemcapFinetuning,
    RewardModels,
    finetune_memcap,
    mean_memory,
    pretrain_memcap,
    train_memcap,
)
from stylecap.store.manifest import Caption, requests_for
from stylecap.text.classifier import StyleClassifier, train_classifiers
from stylecap.text.ngrams import load_language_model, train_language_models
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.words import scored_words
from stylecap.train.rewards import Reward
from tests import toy


@pytest.fixture(scope="module")
def learn(toy_data, tmp_path_factory):
    parser = load_parser(toy.params().parse)
    photos = {c.image: c.text for c in toy_data.captions[::4]}
    image_graphs = dict(zip(photos, sentence_graphs(parser, list(photos.values())), strict=True))

    def learn(captions, epochs=1, **sections):
        """The model, its captions of the test photos, and what it was trained with."""
        phase = {"epochs": epochs, "batch_size": 12, "learning_rate": 0.02}
        params = toy.params(**{"memcap_pretrain": phase, "memcap_train": phase} | sections)
        folder = tmp_path_factory.mktemp("memcap")
        parsed = parse_texts(parser, [caption.text for caption in captions])
        trees = {caption.id: tree for caption, tree in zip(captions, parsed, strict=True)}
        train_language_models(captions, folder)
        train_classifiers(captions, folder)
        factual = load_language_model(folder, "factual")
        rows = decompose_captions(captions, trees, factual, params.decompose)
        corpus = TrainingText(rows, content_graphs(trees, {row.id: row.labels for row in rows}))

        settings = params.memcap, params.memcap_pretrain
        network = pretrain_memcap(corpus, captions, image_graphs, *settings, toy.run(folder))
        train_memcap(network, corpus, params.memcap_train, toy.run(folder))
        models = {style: load_language_model(folder, style) for style in network.styles}
        reward_models = RewardModels(StyleClassifier.load(folder), models)
        finetune_memcap(network, corpus, reward_models, params.memcap_finetune, toy.run(folder))
        network.save(folder / "model")
        network = Memcap.load(folder / "model")
        requests = requests_for(toy_data.photos, captions, network.styles, "test")
        texts = write_captions(
            lambda some: network.read(
                [image_graphs[r.photo] for r in some], [r.style for r in some]
            ),
            requests,
            params.image_graphs,
        )
        return network, dict(zip(requests, texts, strict=True)), corpus, reward_models

    return learn


@pytest.fixture(scope="module")
def brief(learn, toy_data):
    return learn(toy_data.captions)


def test_memcap_puts_unpaired_styles_onto_photos(learn, toy_data):
    unpaired = [c if c.style == "factual" else replace(c, image=None) for c in toy_data.captions]
    wide = {"embedding": 24, "hidden": 32}
    only_m = {"every_step": False}  # so nothing but the memory tells the styles apart
    network, captions, *_ = learn(unpaired, 25, memcap__network=wide, memcap__memory=only_m)
    assert len(captions) == 12
    assert sum(toy_data.things[photo] in text for (photo, _), text in captions.items()) >= 10
    assert all(text.endswith(toy.ENDINGS[style]) for (_, style), text in captions.items())
    search = toy.params().image_graphs
    (blind,) = write_captions(lambda some: network.read(some, ["romantic"]), [SceneGraph()], search)
    assert blind.endswith("love")


def test_shuffling_which_photo_each_stylized_sentence_came_with_changes_nothing(
    learn, toy_data, brief
):
    def is_shuffled(caption):
        return caption.style != "factual" and caption.split == "train"

    # Each sentence takes over another's photo, id and place in the file.
    moved = [(c.style, c.text) for c in toy_data.captions if is_shuffled(c)]
    random.Random(0).shuffle(moved)
    shuffled = [
        replace(c, **dict(zip(("style", "text"), moved.pop(), strict=True)))
        if is_shuffled(c)
        else c
        for c in toy_data.captions
    ]
    assert shuffled != toy_data.captions
    assert toy.same_weights(learn(shuffled)[0], brief[0])

    edited = [replace(c, text="a kite is on the hill") if c.id == "c2" else c for c in shuffled]
    assert not toy.same_weights(learn(edited)[0], brief[0])  # so the comparison can fail


def test_changing_the_test_references_changes_no_caption(learn, toy_data, brief):
    changed = [replace(c, text="a leak") if c.split == "test" else c for c in toy_data.captions]
    network, captions, *_ = learn(changed)
    assert captions == brief[1]
    assert toy.same_weights(network, brief[0])


def test_a_single_style_model_never_sees_the_other_style(learn, toy_data):
    network, captions, *_ = learn(toy_data.captions, memcap={"styles": ["romantic"]})
    assert {style for _, style in captions} == {"romantic"}
    assert network.vocabulary.decode(network.vocabulary.encode("love aliens")) == "love <unk>"
    with pytest.raises(StylecapError, match=r"memcap.styles: `sad`.*humorous; romantic"):
        learn(toy_data.captions, memcap={"styles": ["sad"]})


def test_algorithm_1_pairs_factual_captions_with_their_photos_graph(learn, toy_data, monkeypatch):
    read, pairs = Likelihood.read, set()

    def spy(task, batch):
        pairs.update((s.text, s.graph) for s in batch if s.style == "factual")
        return read(task, batch)

    monkeypatch.setattr(Likelihood, "read", spy)
    learn(toy_data.captions, memcap_pretrain={"graphs": "image", "epochs": 1})
    graphs = dict(pairs)
    assert graphs["a dog is on the hill"] == graphs["the dog stands near a hill"]
    pairs.clear()
    learn(toy_data.captions)
    assert dict(pairs)["the dog stands near a hill"] != graphs["a dog is on the hill"]


def test_odd_sentences_and_a_style_of_five_are_learnt_from(learn, toy_data):
    odd = [
        "",
        "🙂🙂",
        "wow",
        "under the",
        "a dog is on the hill",
        "a sad 🙂 dog and " * 60,
        "grey sky",
    ]
    extra = [Caption(f"x{n}", None, "odd", text, "train", "toy") for n, text in enumerate(odd)]
    network, captions, *_ = learn(toy_data.captions + extra)
    assert sum(style == "odd" and bool(text) for (_, style), text in captions.items()) == 6
    assert all(weight.isfinite().all() for weight in network.parameters())


@pytest.mark.parametrize(
    ("kept", "needs"), [("romantic", "factual captions"), ("factual", "stylized")]
)
def test_data_that_cannot_feed_memcap_say_what_it_needs(learn, toy_data, kept, needs):
    with pytest.raises(StylecapError, match=f"MemCap needs {needs}.*methods.memcap"):
        learn([caption for caption in toy_data.captions if caption.style == kept])


def test_the_rewards_are_eq_9s(brief):
    network, _, corpus, reward_models = brief
    sentences = corpus.training(network.styles)
    task = MemcapFinetuning(
        network, sentences, sentences, reward_models, toy.params().memcap_finetune
    )
    rewards, source = task.rewards(), sentences[-1]
    assert [replace(reward, score=None) for reward in rewards.values()] == [
        Reward(None, 1),
        Reward(None, 1),
        Reward(None, -0.5, sign_only=True),
    ]
    texts = [source.text, "the boat stands near a beach"]
    cider, cls, ppl = (reward.score([source] * 2, texts) for reward in rewards.values())
    assert cider[0] == pytest.approx(10)  # CIDEr-D's ceiling: not x100
    assert cls.tolist() == [1, 0]
    own = reward_models.language_models["romantic"]
    assert ppl.tolist() == [own.perplexity(scored_words(text)) for text in texts]
    assert ppl[0] < ppl[1]


def test_the_memory_is_written_in_training_and_never_in_captioning(brief):
    network, _, corpus, _ = brief
    network = Memcap(network.settings, network.vocabulary, network.styles)
    sentences, before = corpus.training(["romantic"]), network.memory.phrases.detach().clone()
    task = Likelihood(network, sentences, sentences, toy.params().memcap_train)
    with torch.no_grad():
        assert task.validate().metrics["slots_in_use"] > 1
    assert network.memory.phrases.equal(before)
    task.after_step(sentences)
    assert [new.equal(old) for new, old in zip(network.memory.phrases, before, strict=True)] == [
        True,
        False,
    ]


def test_the_memory_can_be_replaced_by_each_styles_mean_for_a_while(brief):
    network, _, corpus, _ = brief
    sentences = corpus.training(network.styles)
    styles = network.style_ids([sentence.style for sentence in sentences])
    e_c = network.content_vectors([sentence.graph for sentence in sentences])
    m = network.memory(styles, e_c)
    with mean_memory(network, sentences):
        means = torch.stack([m[styles == style].mean(dim=0) for style in styles])
        torch.testing.assert_close(network.memory(styles, e_c), means)
    assert network.memory(styles, e_c).equal(m)
    assert not torch.allclose(m, means)


@pytest.mark.parametrize(("rivals", "rewarded"), [(False, [1, 1]), (True, [0, 1])])
def test_another_styles_phrase_earns_nothing_among_rivals(brief, rivals, rewarded):
    network, _, corpus, reward_models = brief
    columns, weights = {"love": 0, "aliens": 1}, np.array([[2.0, 5.0], [5.0, 2.0]])
    classifier = StyleClassifier(["humorous", "romantic"], columns, weights, np.array([-1.0, -1.0]))
    sentences = corpus.training(["humorous"])
    settings = toy.params(memcap_finetune={"rival_styles": rivals}).memcap_finetune
    task = MemcapFinetuning(
        network, sentences, sentences, replace(reward_models, classifier=classifier), settings
    )
    verdicts = task.rewards()["cls"].score(sentences[:3], ["for love", "for aliens", "a dog"])
    assert verdicts.tolist() == [*rewarded, 0]
