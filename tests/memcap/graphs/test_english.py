"""The sentences and their graphs are model-written."""

import pytest
from hypothesis import given, settings

from benchmarks.scene_graphs import read_factual, reference_tuples, tuple_scores
from stylecap.config import ParseSettings
from stylecap.errors import InputError
from stylecap.memcap.graphs.english import scene_graph
from stylecap.memcap.graphs.parsing import content_graphs, load_parser, sentence_graphs
from stylecap.text.scene_graph import SceneGraph, read_graphs, write_graphs
from tests.memcap.graphs.notation import random_trees, tree_of


@pytest.fixture(scope="module")
def parser():
    return load_parser(ParseSettings(backend="spacy", model="en_core_web_sm"))


def facts(graph):
    named = graph.named()
    return {"|".join(fact) for fact in named["attributes"] + named["relations"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A goat is sleeping.", "goat|sleep"),
        ("Three small goats are eating outside", "goat|3, goat|small, goat|eat, goat|outside"),
        ("a golf ball on a brick path", "golf ball|on|path, path|brick"),
        ("the gate is dark green", "gate|dark green"),
        ("the gate is not open", "gate|not open"),
        ("a red and white kite", "kite|red, kite|white"),
        ("a nun and a monk hold a map", "nun|hold|map, monk|hold|map"),
        ("a chef sits and drinks tea", "chef|sit, chef|drink|tea"),
        ("a large herd of goats is crossing a road", "goat|herd of, goat|cross|road"),
        ("a lamp is on top of the piano", "lamp|on top of|piano"),
        ("a goat stands next to a barn", "goat|stand next to|barn"),
        ("the handle of the kettle", "kettle|have|handle"),
        ("the farmer's tractor", "farmer|have|tractor"),
        ("a jar of honey", "honey|in|jar"),
        ("a fox licks its paw", "fox|lick|paw, fox|have|paw"),
        ("she is reading her diary", "woman|read|diary, woman|have|diary"),
        ("a mouse is chased by an owl", "owl|chase|mouse"),
        ("a clown who holds a broom", "clown|hold|broom"),
        ("a seal tries to catch a fish", "seal|catch|fish"),
        ("there is a frog beneath the bench", "frog|under|bench"),
        ("a sailor with no shoes", "sailor|with|shoe, shoe|no"),
    ],
)
def test_constructions(parser, text, expected):
    assert facts(sentence_graphs(parser, [text])[0]) == set(expected.split(", "))


@pytest.mark.parametrize(
    ("tree", "expected"),
    [
        ("lamp/VERB:VB/0/root on/ADP/3/case desk/NOUN/1/obl", "lamp|on|desk"),
        ("a/DET/3/det fox/NOUN/3/compound jumps=jump/NOUN:NNS/0/root", "fox|jump"),
        ("fox/NOUN/2/compound hiding/NOUN:NN/0/root", "fox|hide"),
        ("fox/NOUN/2/nsubj yawns=yawn/NOUN:NNS/0/root", "fox|yawn"),
        ("girls=girl/NOUN:NNS/2/compound dance/NOUN:NN/0/root", "girl|dance"),
        ("moss/NOUN/2/obl covered=cover/VERB:VBN/3/amod log/NOUN/0/root", "moss|cover|log"),
        ("pole/NOUN/3/compound holding=hold/VERB:VBG/3/amod net/NOUN/0/root", "pole|hold|net"),
        (
            "girl/NOUN/0/root in/ADP/3/case cape/NOUN/1/nmod waving=wave/VERB:VBG/3/acl",
            "girl|in|cape, girl|wave",
        ),
        (
            "man/NOUN/0/root in/ADP/3/case cape/NOUN/1/nmod and/CCONJ/5/cc mask/NOUN/1/conj",
            "man|in|cape, man|in|mask",
        ),
        (
            "fox/NOUN/4/nsubj owl/NOUN/1/appos elk/NOUN/2/conj nap/VERB/0/root",
            "fox|nap, owl|nap, elk|nap",
        ),
        ("mat/NOUN/4/nsubj cat/NOUN/4/nsubj is=be/AUX/4/cop on/ADP:IN/0/root", "cat|on|mat"),
    ],
)
def test_misparsed_captions_are_mended(tree, expected):
    assert facts(scene_graph(tree_of(tree))) == set(expected.split(", "))


@pytest.mark.parametrize(
    ("tree", "name"),
    [
        ("the/DET/3/det golf/NOUN/3/compound balls=ball/NOUN:NNS/0/root", "golf ball"),
        ("an/DET/3/det office/NOUN/3/compound building/NOUN:NN/0/root", "office building"),
    ],
)
def test_real_compounds_are_left_alone(tree, name):
    assert scene_graph(tree_of(tree)) == SceneGraph((name,))


def test_two_objects_can_share_a_label(parser):
    assert sentence_graphs(parser, ["a black goat is following a white goat"]) == [
        SceneGraph(("goat", "goat"), ((0, "black"), (1, "white")), ((0, "follow", 1),))
    ]


def test_odd_sentences(parser):
    texts = ["", "🐕 🎉", "of the", "goat", "a goat 🐐 on a", "a goat is on a hill and " * 43]
    *empty, word, fragment, long = sentence_graphs(parser, texts)
    assert empty == [SceneGraph()] * 3
    assert word == SceneGraph(("goat",))
    assert fragment.objects[0] == "goat"
    assert set(long.objects) == {"goat", "hill"}


@settings(max_examples=300)
@given(
    random_trees(
        "man/NOUN:NN hats/NOUN:NNS group/NOUN:NN top/NOUN:NN of/ADP:IN in/ADP:IN next/ADV:RB "
        "running/VERB:VBG running/NOUN:NN sign/VERB:VB red/ADJ:JJ his/PRON:PRP it/PRON:PRP "
        "that/PRON:WDT a/DET:DT one/NUM:CD upside/ADV:RB down/ADV:RB",
        "nsubj obj obl nmod nmod:poss case amod compound conj acl acl:relcl xcomp cop det advmod",
    )
)
def test_any_tree_gives_a_well_formed_graph(tree):
    graph = scene_graph(tree)
    assert all(graph.objects)
    assert all(0 <= n < len(graph.objects) and label for n, label in graph.attributes)
    assert all(start != end and label for start, label, end in graph.relations)


def test_only_content_words_reach_the_graph():
    tree = tree_of(
        "silly/ADJ/2/amod goat/NOUN/3/nsubj runs=run/VERB/0/root for/ADP/5/case love/NOUN/3/obl"
    )
    graphs = content_graphs({"a": tree, "unlabelled": tree}, {"a": [1, 0, 0, 1, 1]})
    assert graphs == {"a": SceneGraph(("goat",), ((0, "run"),))}


def test_graph_files(tmp_path):
    graphs = {"a": SceneGraph(("é", "b c"), ((1, "red"),), ((0, "on", 1),)), "b": SceneGraph()}
    write_graphs(tmp_path / "g", graphs)
    assert read_graphs(tmp_path / "g") == graphs
    write_graphs(tmp_path / "g", {"a": SceneGraph(("goat",), ((1, "red"),))})
    with pytest.raises(InputError, match="line 1: expected"):
        read_graphs(tmp_path / "g")


def test_the_score_is_tuple_f1_over_lemmas():
    reference = reference_tuples("( goats , standing on , hills ) , ( goats , is , white )")
    graph = SceneGraph(("goat", "hill", "sky"), (), ((0, "stand on", 1),))
    assert tuple_scores([graph], [reference])["mean_tuple_f1"] == 2 * 3 / (4 + 4)


def test_agreement_with_factual(parser, real_data):
    texts, wanted = zip(*read_factual(real_data / "factual_scene_graph/dev.csv"), strict=True)
    assert tuple_scores(sentence_graphs(parser, texts), wanted)["mean_tuple_f1"] >= 0.65
