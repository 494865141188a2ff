"""Each line of docs/reproducing.md, read by DVC's own override parser, does what it says."""

import copy
import re
import shlex
import shutil

import pytest
import torch
from dvc.utils.hydra import apply_overrides, get_hydra_sweeps

from stylecap.baselines.model import Baseline
from stylecap.memcap.decompose import decompose_captions
from stylecap.memcap.graphs.parsing import content_graphs, parse_captions
from stylecap.memcap.model import Memcap
from stylecap.memcap.sentences import Sentence, TrainingText
from stylecap.memcap.train import Likelihood, MemcapFinetuning, RewardModels, finetune_memcap
from stylecap.store.manifest import Request
from stylecap.store.params import load_params
from stylecap.text.classifier import StyleClassifier, train_classifiers
from stylecap.text.corpus import styles_to_learn
from stylecap.text.ngrams import load_language_model, train_language_models
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.vocabulary import Vocabulary
from stylecap.train.finetune import finetune_on_cider
from tests import toy
from tests.saco.test_equations import make_task, plan

LINES = [
    shlex.split(line)
    for line in re.findall(
        r"^dvc exp run .*-S.*", (toy.ROOT / "docs/reproducing.md").read_text(), re.MULTILINE
    )
]


def overrides(words):
    return [words[i + 1] for i, word in enumerate(words) if word == "-S"]


def changes(folder, settings):
    """What `-S` makes of params.yaml, as `toy.params` takes it."""
    path = shutil.copy(toy.ROOT / "params.yaml", folder / "params.yaml")
    apply_overrides(path, settings)
    values, changed = load_params(path).model_dump(), {}
    for *sections, key in (setting.split("=")[0].split(".") for setting in settings):
        section = values
        for name in sections:
            section = section[name]
        changed.setdefault("__".join(sections), {})[key] = section[key]
    return changed


@pytest.fixture
def line(tmp_path):
    named = {words[4]: overrides(words) for words in LINES if words[3] == "-n"}
    return lambda name: changes(tmp_path, named[name]) if name != "full" else {}


@pytest.mark.parametrize(
    ("name", "losses", "finetunes"),
    [
        ("full", {"caption", "svc", "stc"}, True),
        ("no-finetune", {"caption", "svc", "stc"}, False),
        ("no-stc", {"caption", "svc"}, True),
        ("no-svc", {"caption", "stc"}, True),
        ("no-contrast", {"caption"}, True),
        ("caption-only", {"caption"}, False),
        ("gpt2", {"caption"}, True),
    ],
)
def test_sacos_table_3(toy_data, tmp_path, line, name, losses, finetunes):
    task = make_task(toy_data, **line(name))
    terms = task(plan(task, 0).batches[0])
    assert {name for name, term in terms.items() if task.weights[name] * term > 0} == losses
    before, settings = copy.deepcopy(task.network), toy.params(**line(name)).saco_finetune
    few = [c for c in toy_data.captions if c.image in ("01.jpg", "02.jpg", "24.jpg")]
    finetune_on_cider(task.network, few, toy_data.grids, settings, toy.run(tmp_path))
    assert (tmp_path / "curves/plots/metrics/train/policy.tsv").exists() == finetunes
    assert finetunes or toy.same_weights(before, task.network)


@pytest.mark.parametrize(
    ("name", "cells_differ", "attended"),
    [("full", True, 50), ("decoder-without-style", True, 49), ("gpt2", False, 50)],
)
def test_where_the_style_reaches_gpt2(toy_data, line, name, cells_differ, attended):
    network = make_task(toy_data, **line(name)).network
    requests = [Request("03.jpg", style) for style in toy.ENDINGS]
    one, other = network.read(requests, toy_data.grids.of(requests)).memory
    assert len(one) == attended
    assert torch.allclose(one[:49], other[:49]) != cells_differ
    assert not torch.allclose(one, other)


@pytest.mark.parametrize(("name", "binary"), [("full", False), ("pointwise", True), ("comp", True)])
def test_table_5_trains_a_match_score_in_place_of_the_contrast(toy_data, line, name, binary):
    task = make_task(toy_data, **line(name))
    task(plan(task, 0).batches[0])["stc"].backward()
    assert (task.network.match.weight.grad is not None) == binary


def test_each_point_of_figure_3s_sweeps_mines_differently(toy_data, tmp_path):
    for words, count in zip([w for w in LINES if "--queue" in w], (10, 4), strict=True):
        figures = set()
        for point in get_hydra_sweeps({"params.yaml": overrides(words)}):
            task = make_task(toy_data, **changes(tmp_path, point["params.yaml"]))
            mined = plan(task, 3).metrics
            figures.add((mined["p_negative"], mined["threshold"]))
        assert len(figures) == count


@pytest.mark.parametrize(
    ("name", "attended", "cells"), [("showtell", 0, 1), ("showatttell", 49, 1), ("updown", 49, 2)]
)
def test_table_1s_baselines(toy_data, line, name, attended, cells):
    params, requests = toy.params(**line(name)), [Request("03.jpg", "sad")]
    (kind,), vocabulary = params.methods.baselines, Vocabulary.of_corpus(["a"], 1)
    network = Baseline(kind, params.baseline.network, vocabulary, ["sad"], {}, toy_data.grids.width)
    assert network.read(requests, toy_data.grids.of(requests)).encoded.mask.sum() == attended
    assert sum(isinstance(part, torch.nn.LSTMCell) for part in network.modules()) == cells


def memcap(params):
    torch.manual_seed(0)
    vocabulary = Vocabulary.of_corpus(["a dog is on the hill love aliens"], 1)
    return Memcap(params.memcap, vocabulary, list(toy.ENDINGS)).eval()


@pytest.fixture(scope="module")
def text(toy_data, tmp_path_factory):
    """The reward models, and a function from params to the labelled rows and their graphs."""
    folder, captions = tmp_path_factory.mktemp("text"), toy_data.captions
    train_language_models(captions, folder)
    train_classifiers(captions, folder)
    models = {style: load_language_model(folder, style) for style in ("factual", *toy.ENDINGS)}
    trees = parse_captions(captions, toy.params().parse)

    def decomposed(params):
        rows = decompose_captions(captions, trees, models["factual"], params.decompose)
        return rows, content_graphs(trees, {row.id: row.labels for row in rows})

    return RewardModels(StyleClassifier.load(folder), models), decomposed


def test_a_single_style_model_learns_one_style(toy_data, line):
    styles = [toy.params(**line(name)).memcap.styles for name in ("single-style", "full")]
    assert [len(styles_to_learn(toy_data.captions, chosen)) for chosen in styles] == [1, 2]


def test_without_the_decomposer_as_many_words_are_marked_at_random(text, line):
    (pruned, _), (drawn, graphs) = (
        text[1](toy.params(**line(n))) for n in ("full", "no-decomposer")
    )
    assert [sum(row.labels) for row in pruned] == [sum(row.labels) for row in drawn]
    assert any(set(row.style_words) & set(toy.THINGS) for row in drawn)
    assert not any(set(row.style_words) & set(toy.THINGS) for row in pruned)
    for row in drawn:  # a content word stays in the graph even when its head is marked
        things = set(row.words) & set(toy.THINGS)
        named = {word for label in graphs[row.id].objects for word in label.split()}
        assert things & named == things & set(row.content_words)


@pytest.mark.parametrize(("name", "remembers"), [("full", True), ("no-memory", False)])
def test_without_the_memory_it_is_neither_read_nor_written(line, name, remembers):
    params = toy.params(**line(name))
    network = memcap(params)
    batch = [Sentence("romantic", "a dog love", ("love",), SceneGraph(("dog",)))]
    task, before = Likelihood(network, batch, batch, params.memcap_train), memcap(params)
    assert task.read(batch).state.c1.any() == remembers
    task.after_step(batch)
    assert toy.same_weights(before, network) != remembers


def test_without_self_critical_training_the_weights_pass_on(text, line, tmp_path):
    params = toy.params(**line("no-self-critical"))
    network, corpus = memcap(params), TrainingText(*text[1](params))
    finetune_memcap(network, corpus, text[0], params.memcap_finetune, toy.run(tmp_path))
    assert toy.same_weights(network, memcap(params))


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("no-cider-reward", {"cls", "ppl"}),
        ("no-cls-reward", {"cider", "ppl"}),
        ("no-ppl-reward", {"cider", "cls"}),
    ],
)
def test_each_reward_can_be_left_out(text, line, name, left):
    params = toy.params(**line(name))
    batch = TrainingText(*text[1](params)).training(["romantic"])
    task = MemcapFinetuning(memcap(params), batch, batch, text[0], params.memcap_finetune)
    assert {name for name, reward in task.rewards().items() if reward.weight} == left
