"""A model's folder as someone else's file, and as something written to a disk that fills."""

import errno
import hashlib
import json
import os
import resource
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from stylecap import Captioner
from stylecap.errors import InputError, NotFiniteError, StylecapError
from stylecap.packing import pack_model
from stylecap.saco.model import Saco
from stylecap.saco.retrieval import TripletIndex
from stylecap.text.vocabulary import Vocabulary
from tests import toy

PARAMS = toy.params(
    features={"backbone": "test_resnet", "weights": "random"},
    generate__saco={"beam_size": 1, "max_words": 3},
)
PHOTO = Image.new("RGB", (9, 9), "red")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder, vocabulary = tmp_path_factory.mktemp("folder"), Vocabulary.of_corpus(["a red dog"], 1)
    torch.manual_seed(0)
    network = Saco(PARAMS.saco.network, vocabulary, ["sad"], PARAMS.features.model_dump(), 96)
    network.save(folder / "trained")
    pack_model(folder / "trained", folder / "model", PARAMS.generate.saco, [], folder)
    Captioner.load(folder / "model").export(folder / "export")
    return folder


@pytest.fixture
def model(made, tmp_path):
    return shutil.copytree(made / "model", tmp_path / "theirs/model")


@pytest.fixture
def export(made, tmp_path):
    return shutil.copytree(made / "export", tmp_path / "theirs/export")


def caption(folder):
    return Captioner.load(folder).caption(PHOTO, "sad")


def edit(path, key, value=...):
    """Sets a dotted key of a JSON file, or with no value deletes it."""
    whole = section = json.loads(path.read_text())
    *sections, name = key.split(".")
    for each in sections:
        section = section[each]
    section.pop(name) if value is ... else section.update({name: value})
    path.write_text(json.dumps(whole))


@pytest.mark.parametrize("name", ["model.safetensors", "backbone/model.safetensors"])
def test_zeroed_weights_are_refused_and_never_get_a_new_checksum(export, tmp_path, name):
    data, captioner = (export / name).read_bytes(), Captioner.load(export)
    stored = json.loads((export / "config.json").read_text())["sha256"]
    assert stored[name] == hashlib.sha256(data).hexdigest()
    (export / name).write_bytes(data[:-500] + bytes(500))
    for use in (
        lambda: caption(export),
        lambda: captioner.export(tmp_path / "out"),
        lambda: pack_model(export, tmp_path / "out", PARAMS.generate.saco, [], tmp_path),
    ):
        with pytest.raises(InputError, match=f"export/{name}: .*damaged.*SHA-256"):
            use()
    edit(export / "config.json", "sha256")  # as an older model has none
    assert caption(export)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: w["match.bias"].fill_(torch.nan), "`match.bias` is not finite"),
        (lambda w: w.pop("match.bias"), "`match.bias` is missing"),
        (lambda w: w.update(extra=torch.ones(1)), "`extra` is no part of this model"),
        (lambda w: w.update({"match.bias": torch.ones(2)}), "`match.bias` has another shape"),
        (lambda w: [each.fill_(1e30) for each in w.values()], str(NotFiniteError())),
    ],
)
def test_wrong_weights_without_a_checksum_get_one_line(model, change, message):
    weights = {name: w.clone() for name, w in load_file(model / "model.safetensors").items()}
    change(weights)
    save_file(weights, model / "model.safetensors")
    edit(model / "config.json", "sha256")
    with pytest.raises(StylecapError, match=f"^[^\n]*{message}[^\n]*$"):
        caption(model)


@pytest.mark.parametrize(
    ("file", "key", "value", "message"),
    [
        ("config", "network.width", 96000, "config.json: `network.width`: it should be at most"),
        ("config", "network.width", 32, "has another shape than config.json"),
        ("config", "network.depth", 1, "config.json: `network.depth` is not a setting"),
        ("config", "styles", ..., "config.json: `styles` is missing"),
        ("config", "format_version", "2", "config.json: `format_version` is missing, or not"),
        ("config", "features.backbone", "test_vit", "gives 64 features, but it was trained on 96"),
        ("config", "tokens", {"start": 99, "end": 0}, "`tokens` has a number beyond"),
        ("writing", "settings.beam_size", 10**9, "writing.json: `settings.beam_size`: it should"),
    ],
)
def test_a_wrong_key_is_named(model, file, key, value, message):
    edit(model / f"{file}.json", key, value)
    with pytest.raises(InputError, match=message):
        caption(model)


def test_any_value_in_any_key_gives_a_caption_or_one_message(model):
    rng, odd = np.random.default_rng(0), [..., None, -1, 0, 10**30, 1.5, "", "x", [], [1], {}, True]
    for path in (model / "config.json", model / "writing.json"):
        text, outcomes = path.read_text(), []
        about = json.loads(text)
        inner = [f"{s}.{k}" for s in ("network", "settings") for k in about.get(s, ())]
        for key in [*about, *inner]:
            edit(path, key, odd[rng.integers(len(odd))])
            try:
                outcomes.append(type(caption(model)))
            except StylecapError:
                outcomes.append(None)
            path.write_text(text)
        assert set(outcomes) == {str, None}


@pytest.mark.parametrize("target", ["../../private/key", "../../private", ".", "link"])
def test_a_link_to_anything_but_its_own_files_is_refused(model, tmp_path, target):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/key").write_text("secret")
    captioner = Captioner.load(model)
    (model / "link").symlink_to(target)
    for use in (lambda: caption(model), lambda: captioner.export(tmp_path / "out")):
        with pytest.raises(InputError, match=r"link: a link to .*, which is no file of this model"):
            use()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["private", "theirs"]


def test_a_pipe_is_not_waited_for(model):
    (model / "tokenizer.json").unlink()
    os.mkfifo(model / "tokenizer.json")
    with pytest.raises(InputError, match="not a regular file"):
        caption(model)


@pytest.mark.parametrize("store", ["elsewhere/files/md5/{:.2}", "models--a--b/blobs"])
def test_dvcs_links_and_the_hubs_work_and_export_as_files(made, tmp_path, store):
    linked = tmp_path / "models--a--b/snapshots/c"
    linked.mkdir(parents=True)
    for file in (made / "model").iterdir():
        md5 = hashlib.md5(file.read_bytes()).hexdigest()
        (kept := tmp_path / store.format(md5)).mkdir(parents=True, exist_ok=True)
        (linked / file.name).symlink_to(shutil.copyfile(file, kept / md5[2:]))
    Captioner.load(linked).export(tmp_path / "out")
    assert not any(path.is_symlink() for path in (tmp_path / "out").rglob("*"))
    assert caption(tmp_path / "out") == caption(made / "model")


def test_a_backbone_elsewhere_on_the_machine_needs_the_users_own_word(made, model, tmp_path):
    name = f"local-dir:{shutil.copytree(made / 'export/backbone', tmp_path / 'private')}"
    edit(model / "config.json", "features.backbone", name)
    (tmp_path / "params.yaml").write_text(f"features:\n  backbone: {name}-2\n")
    with pytest.raises(InputError, match=r"private`, which lies outside it.*model/backbone"):
        caption(model)
    (tmp_path / "params.yaml").write_text(f"features:\n  backbone: {name}  # mine\n")
    assert caption(model)
    (tmp_path / "params.yaml").unlink()
    shutil.copytree(tmp_path / "private", model / "backbone")  # as the message says
    Captioner.load(model).export(tmp_path / "out")
    assert caption(tmp_path / "out") == caption(made / "model")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("pytorch_model.bin", "", "a pickle"),
        (".hidden.pth", "", "a pickle"),
        ("adapter_config.json", "{}", "an adapter"),
        ("model.safetensors.index.json", '{"weight_map": {"a": "../x.safetensors"}}', "is no safe"),
    ],
)
def test_a_part_is_read_from_its_own_safetensors_alone(export, name, text, message):
    (export / "backbone" / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        caption(export)


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("what", "room"), [("index", 100), ("pack", 5000), ("export", 5000), ("export", 500_000)]
)
def test_a_full_disk_names_what_was_written_and_leaves_none_of_it(made, tmp_path, what, room):
    out, captioner = tmp_path / "out", Captioner.load(made / "model")
    write = {
        "index": lambda: TripletIndex(np.ones((9, 20), np.float32), 4).save(out),
        "pack": lambda: pack_model(made / "trained", out, PARAMS.generate.saco, [], made),
        "export": lambda: captioner.export(out),
    }
    with pytest.raises(OSError, match=f"too large: '{out}") as raised, room_for(room):
        write[what]()
    assert raised.value.errno == errno.EFBIG
    assert not any(tmp_path.iterdir())
