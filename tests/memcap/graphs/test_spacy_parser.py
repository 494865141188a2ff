import hashlib
import io
import json
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given

from benchmarks.scene_graphs import attachment_scores
from stylecap.config import ParseSettings
from stylecap.errors import UnavailableError
from stylecap.memcap.graphs import spacy_models
from stylecap.memcap.graphs.parsing import load_parser, parse_captions, parse_texts
from stylecap.memcap.graphs.spacy_parser import to_universal
from stylecap.store.manifest import Caption
from tests.memcap.graphs.loopback import serving
from tests.memcap.graphs.notation import arcs, is_one_tree, random_trees

SPACY = ParseSettings(backend="spacy", model="en_core_web_sm")
MODEL = "xx_made_up_sm"


@pytest.fixture(scope="module")
def parser():
    return load_parser(SPACY)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A dog runs on the grass.", "dog/nsubj/runs runs/root/ on/case/grass grass/obl/runs"),
        ("a man in a hat", "man/root/ in/case/hat hat/nmod/man"),
        ("The door is black", "door/nsubj/black is/cop/black black/root/"),
        ("The cat is on a car", "cat/nsubj/car is/cop/car on/case/car car/root/"),
        ("There is a dog", "there/expl/is is/root/ dog/nsubj/is"),
        ("he buys tea, milk and bread", "milk/conj/tea bread/conj/tea and/cc/bread ,/punct/milk"),
        ("the cat jumps out of the box", "out/case/box of/case/box box/obl/jumps"),
        ("he leaps to catch his hat", "to/mark/catch hat/obj/catch his/nmod:poss/hat"),
        ("she rests after running", "after/mark/running running/advcl/rests"),
    ],
)
def test_trees_follow_universal_dependencies(parser, text, expected):
    assert set(expected.split()) <= set(arcs(parse_texts(parser, [text])[0]))


@given(
    random_trees(
        "be/AUX on/ADP dog/NOUN run/VERB", "prep pobj pcomp attr acomp expl conj cc punct advmod"
    )
)
def test_conversion_keeps_any_tree_a_tree(tree):
    converted = to_universal(tree)
    assert is_one_tree(converted)
    assert converted.words == tree.words
    assert not {"prep", "pobj", "pcomp", "attr", "acomp"} & {t.deprel for t in converted.tokens}


def test_one_token_for_each_word_under_one_root(parser):
    long = ["a", "dog", "runs", "the", "cat", "is", "black", ",", "he", "sleeps"] * 30
    sentences = [[], ["a"], ["of", "the"], [], ["🐕", "狗"], long]
    trees = parser.parse(sentences)
    assert [tree.words for tree in trees] == sentences
    assert all(is_one_tree(tree) for tree in trees if tree.tokens)


def test_captions_are_parsed_whatever_their_order_and_test_captions_never():
    rows = [("A dog runs.", "train"), ("🐕", "val"), ("a dog runs", "val"), ("a secret", "test")]
    captions = [Caption(str(n), None, "factual", *row, "made") for n, row in enumerate(rows)]
    trees = parse_captions(captions, SPACY)
    words = {name: " ".join(tree.words) for name, tree in trees.items()}
    assert words == {"0": "a dog runs", "1": "", "2": "a dog runs"}
    assert parse_captions(captions[::-1], SPACY) == trees


def test_a_saved_parser_needs_no_cache(parser, cache, tmp_path):
    parser.save(tmp_path / "saved")
    again = load_parser(ParseSettings(backend="spacy", model=str(tmp_path / "saved")))
    assert parse_texts(again, ["two dogs play"]) == parse_texts(parser, ["two dogs play"])
    assert not cache.exists()


def test_a_wrong_model_gets_a_message(tmp_path):
    with pytest.raises(UnavailableError, match="neither a folder nor a spaCy model"):
        load_parser(ParseSettings(backend="spacy", model="no/such/folder"))
    with pytest.raises(UnavailableError, match="cannot load a spaCy model"):
        load_parser(ParseSettings(backend="spacy", model=str(tmp_path)))


def test_agreement_with_a_treebank(parser, real_data):
    scores = attachment_scores(parser, real_data / "ud/english_pud/en_pud-ud-test.conllu")
    assert scores["las"] > 0.7


def pack(package, config):
    with tarfile.open(package, "w:bz2") as archive:
        entry = tarfile.TarInfo(f"site-packages/{MODEL}/{MODEL}-3.8.0/config.cfg")
        entry.size = len(config)
        archive.addfile(entry, io.BytesIO(config))


@pytest.fixture
def channel(tmp_path, monkeypatch, cache):
    """A conda channel with one made-up model. Yields its package file and the requests."""
    package = tmp_path / "channel" / "noarch" / f"spacy-model-{MODEL}-3.8.0-0.tar.bz2"
    package.parent.mkdir(parents=True)
    pack(package, b"[nlp]")
    record = {"name": f"spacy-model-{MODEL}", "version": "3.8.0", "build": "0", "build_number": 0}
    record |= {"subdir": "noarch", "sha256": hashlib.sha256(package.read_bytes()).hexdigest()}
    package.with_name("repodata.json").write_text(json.dumps({"packages": {package.name: record}}))
    with serving(tmp_path / "channel") as (address, requests):
        monkeypatch.setattr(spacy_models, "CHANNEL", f"{address}/")
        yield package, requests


def test_a_model_is_fetched_once_even_by_two_at_a_time(channel, cache):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(spacy_models.find_model, [MODEL] * 2)
    assert (first / "config.cfg").read_text() == "[nlp]"
    assert list((cache / "models").iterdir()) == [first] == [second]
    channel[1].clear()
    assert spacy_models.find_model(MODEL) == first
    assert channel[1] == []


def test_an_installed_model_comes_first(channel, tmp_path, monkeypatch):
    folder = tmp_path / "site" / MODEL / f"{MODEL}-3.8.1"
    folder.mkdir(parents=True)
    (folder / "config.cfg").touch()
    (folder.parent / "__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert spacy_models.find_model(MODEL) == folder
    assert channel[1] == []


@pytest.mark.parametrize("mishap", ["missing", "altered", "unlisted"])
def test_a_failed_fetch_says_what_to_do_and_leaves_nothing(channel, cache, mishap):
    package, _ = channel
    if mishap == "missing":
        package.unlink()
    elif mishap == "altered":
        pack(package, b"not what the channel's checksum is of")
    with pytest.raises(UnavailableError, match="python -m spacy download"):
        spacy_models.find_model("xx_not_there_sm" if mishap == "unlisted" else MODEL)
    assert list((cache / "models").iterdir()) == []
