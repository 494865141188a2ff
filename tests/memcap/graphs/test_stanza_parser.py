import hashlib
import json
import shutil
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from stylecap.config import ParseSettings
from stylecap.errors import UnavailableError
from stylecap.memcap.graphs.parsing import load_parser, sentence_graphs
from tests.memcap.graphs.loopback import serving
from tests.memcap.graphs.notation import is_one_tree
from tests.memcap.graphs.tiny_stanza import TREEBANK, train_tiny_stanza

SENTENCES = [tree.words for tree in TREEBANK.values()]


def load(model):
    return load_parser(ParseSettings(backend="stanza", model=str(model)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return train_tiny_stanza(tmp_path_factory.mktemp("stanza"))


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    with pytest.raises(UnavailableError, match=r"has no pos\.pt"):
        load(tmp_path)
    with pytest.raises(UnavailableError, match="neither a folder nor a language code"):
        load(tmp_path / "gone")
    monkeypatch.setitem(sys.modules, "stanza", None)
    with pytest.raises(UnavailableError, match="pip install stanza"):
        load("en")


@pytest.mark.slow
def test_the_trees_that_the_models_learnt_come_out(folder):
    parser = load(folder)
    assert parser.parse(SENTENCES) == list(TREEBANK.values())
    [graph] = sentence_graphs(parser, ["A brown dog runs on the grass."])
    assert graph.named()["relations"] == [["dog", "run on", "grass"]]


@pytest.mark.slow
def test_one_token_for_each_word_under_one_root(folder):
    parser = load(folder)
    sentences = [[], ["a"], [], ["🐕", ",", "n't"], SENTENCES[0] * 43]
    trees = parser.parse(sentences)
    assert [tree.words for tree in trees] == sentences
    assert all(is_one_tree(tree) for tree in trees if tree.tokens)
    assert parser.parse([[]]) == trees[:1]


@pytest.mark.slow
def test_a_language_is_fetched_once_and_can_be_saved(folder, cache, tmp_path, monkeypatch):
    import stanza

    host = tmp_path / "host"
    english = {"lang_name": "English", "packages": {"default": {}}}
    for name in ("tokenize", "pos", "lemma", "depparse"):
        (host / name).mkdir(parents=True)
        file = host / name / "tiny.pt"
        file.write_bytes(b"unused" if name == "tokenize" else (folder / f"{name}.pt").read_bytes())
        english[name] = {"tiny": {"md5": hashlib.md5(file.read_bytes()).hexdigest()}}
        english["packages"]["default"][name] = "tiny"
    monkeypatch.setattr(stanza.resources.common, "DEFAULT_MODEL_DIR", str(tmp_path / "unused"))
    with serving(host) as (address, requests):
        pipeline = partial(stanza.Pipeline, resources_url=address, resources_version="1")
        monkeypatch.setattr(stanza, "Pipeline", pipeline)
        with pytest.raises(UnavailableError, match="be online the first time"):
            load("en")
        catalogue = {"url": address + "/{filename}", "en": english}
        (host / "resources_1.json").write_text(json.dumps(catalogue))
        load("en")
        assert "/depparse/tiny.pt" in requests
        requests.clear()
        load("en").save(tmp_path / "saved")
        shutil.rmtree(cache)
        assert load(tmp_path / "saved").parse(SENTENCES) == list(TREEBANK.values())
        assert requests == []


def test_it_runs_where_it_is_told_and_keeps_each_releases_models_apart(cache, monkeypatch):
    def pipeline(_, **options):
        if not options["download_method"]:
            raise FileNotFoundError
        asked.append((options["device"], options["dir"]))

    asked, common = [], SimpleNamespace(DEFAULT_MODEL_DIR="theirs")
    stanza = SimpleNamespace(Pipeline=pipeline, resources=SimpleNamespace(common=common))
    monkeypatch.setitem(sys.modules, "stanza", stanza)
    for common.DEFAULT_RESOURCES_VERSION, device in (("1.1", "cpu"), ("1.2", "cuda:1")):
        load_parser(ParseSettings(backend="stanza", model="en"), device)
    assert asked == [
        ("cpu", f"{cache}/models/stanza-1.1"),
        ("cuda:1", f"{cache}/models/stanza-1.2"),
    ]
