"""Pretrained models come from the cache first, and a weight that a file lacks is an error."""

import shutil
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest
import timm
import torch
from huggingface_hub import constants, scan_cache_dir
from safetensors.torch import load_file, save_file
from transformers import BertConfig, BertModel, BertTokenizer, SiglipConfig, SiglipModel

from stylecap.compat.word_vectors import text_tower
from stylecap.config import DescribeSettings
from stylecap.errors import StylecapError, UnavailableError
from stylecap.eval.judges import BertJudge, Sense
from stylecap.hub import announce_downloads, from_hub, weights_digest
from stylecap.lm.pretrained import Base
from stylecap.vision.backbone import Backbone
from stylecap.vision.describer import Describer
from stylecap.vision.timm_tower import TimmTower
from tests import toy
from tests.lm import tiny

CPU = torch.device("cpu")
SMALL = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}


def backbone(backend):
    return lambda name: Backbone(
        toy.params(features={"backend": backend, "backbone": name}).features, CPU
    )


def saved(kind, bases, folder):
    if kind == "bert":
        BertModel(BertConfig(**SMALL, vocab_size=9), add_pooling_layer=False).save_pretrained(
            folder
        )
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "dog"]
        BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained(folder)
    elif kind == "siglip":
        config = SiglipConfig(text_config=SMALL, vision_config=SMALL | {"image_size": 32})
        SiglipModel(config).save_pretrained(folder)
        tiny.tokenizer().save_pretrained(folder)
    else:
        shutil.copytree(bases[kind], folder, dirs_exist_ok=True)
    return str(folder)


@pytest.mark.parametrize(
    ("key", "kind", "load"),
    [
        ("saco.network.pretrained", "gpt2", lambda name: Base(name).network()),
        ("saco.network.pretrained", "llama", lambda name: Base(name).network()),
        ("saco.network.word_prior", "siglip", text_tower),
        ("features.backbone", "siglip", backbone("siglip")),
        ("features.backbone", "vlm", backbone("vlm")),
        ("describe.model", "vlm", lambda name: Describer(DescribeSettings(model=name), CPU)),
        ("judge.model", "bert", lambda name: BertJudge.pretrained(name, ["sad", "glad"])),
        ("evaluate.sense_model", "llama", lambda name: Sense(name, "cpu")),
    ],
)
def test_a_missing_weight_is_an_error(bases, tmp_path, key, kind, load):
    name, file = saved(kind, bases, tmp_path), tmp_path / "model.safetensors"
    load(name)
    weights = {k: v for k, v in load_file(file).items() if ".0." not in k or "weight" not in k}
    save_file({k: v.clone() for k, v in weights.items()}, file, {"format": "pt"})
    with pytest.raises(StylecapError, match=rf"{key}: cannot use .* lacks \d+ of the") as error:
        load(name)
    assert not isinstance(error.value, UnavailableError)  # which `evaluate` would only warn of


def test_a_missing_vocabulary_is_an_error_and_no_empty_tokenizer(tmp_path):
    name = saved("bert", None, tmp_path)
    for file in (*tmp_path.glob("tokenizer*"), *tmp_path.glob("vocab*")):
        file.unlink()
    with pytest.raises(StylecapError, match="its vocabulary is missing"):
        BertJudge.pretrained(name, ["sad", "glad"])


def test_a_first_use_lists_what_the_cache_lacks_with_its_size(tmp_path, monkeypatch, caplog):
    sizes = {"big": 3_400_000_000, "small": 91_000_000}
    monkeypatch.setattr("huggingface_hub.hf_hub_url", lambda name, _: name)
    monkeypatch.setattr(
        "huggingface_hub.get_hf_file_metadata", lambda n: SimpleNamespace(size=sizes[n])
    )
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda n, _: {"had": "a"}.get(n))
    announce_downloads(["had", str(tmp_path)])
    assert not caplog.text
    announce_downloads(["big", "had", "small", "big"])
    assert "up to 3.5 GB" in caplog.text
    assert caplog.text.endswith("\n  big: 3.4 GB\n  small: 91 MB\n")


def test_a_revision_is_the_commit_that_the_hub_names():
    base = Base.pinned("distilbert/distilgpt2")
    assert base.revision in {
        revision.commit_hash
        for repository in scan_cache_dir().repos
        for revision in repository.revisions
        if repository.repo_id == base.name and "main" in revision.refs
    }


@pytest.mark.parametrize(
    ("error", "attempts"), [(FileNotFoundError, [True, False]), (RuntimeError, [True])]
)
def test_only_a_missing_file_is_a_reason_to_go_online(error, attempts):
    made = []

    def load(name, local_files_only):
        made.append(local_files_only)
        raise error("it went wrong")

    with pytest.raises(UnavailableError, match=r"a\.key: cannot load `some/model`.*it went wrong"):
        from_hub("some/model", "a.key", load)
    assert made == attempts


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    """Gives a repository's folder in an empty cache of the Hub's, and fails on any look-up."""
    looked_up = []

    def refuse(host, *_, **__):
        looked_up.append(host)
        raise AssertionError(f"{host} was looked up")

    def folder_of(name):
        repository, commit = tmp_path / f"models--{name.replace('/', '--')}", "a" * 40
        (repository / "refs").mkdir(parents=True)
        (repository / "refs/main").write_text(commit)
        (folder := repository / "snapshots" / commit).mkdir(parents=True)
        return folder

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)  # see the next test
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield folder_of
    assert not looked_up


def test_a_program_that_imports_stylecap_sends_the_hub_no_telemetry(monkeypatch):
    monkeypatch.delenv("HF_HUB_DISABLE_TELEMETRY")
    program = "import stylecap, huggingface_hub.constants as c; print(c.HF_HUB_DISABLE_TELEMETRY)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True\n"


def test_a_cached_model_of_transformers_needs_no_network(snapshot):
    saved("bert", None, snapshot("some/bert"))
    assert BertJudge.pretrained("some/bert", ["sad", "glad"]).bert.name_or_path == "some/bert"


@pytest.mark.parametrize("name", ["test_resnet", "hf-hub:timm/test_resnet.r160_in1k"])
def test_a_cached_model_of_timm_needs_no_network(snapshot, name):
    published = TimmTower("test_resnet", pretrained=False)
    expected = weights_digest(published.network)
    published.network.reset_classifier(1000)
    published.save(snapshot(timm.get_pretrained_cfg("test_resnet").hf_hub_id))
    assert weights_digest(backbone("timm")(name).network) == expected
