import re
from functools import reduce

import pytest
from dvc.utils.hydra import apply_overrides

from stylecap.errors import InputError
from stylecap.store.params import check_params, load_params
from stylecap.ui.cli.overlay import ParamsFile, leaves, read_presets
from tests.toy import ROOT

DEVICE_LINE = (ROOT / "params.yaml").read_text().partition("\ndevice:")[0].count("\n") + 2


def edited(tmp_path, old, new):
    text = (ROOT / "params.yaml").read_text()
    assert old in text
    (tmp_path / "params.yaml").write_text(text.replace(old, new, 1))
    return tmp_path / "params.yaml"


def sized(size):
    params = ParamsFile(ROOT / "params.yaml")
    params.overlay(*read_presets([size]))
    return check_params(params.values(), ROOT / "params.yaml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tau: 0.08", "tau: 0", "`saco.tau` is 0: it should be greater than 0"),
        ("tau: 0.08", "tau: .nan", "`saco.tau` is nan"),
        ("alpha: 0.05", "alpha: true", "`saco.alpha` is True"),
        ("alpha:", "alpah:", r"`saco.alpah` is not a setting \(did you mean `saco.alpha`\?\)"),
        ("backend: detr", "backend: dert", "`objects.backend` is 'dert'.*'detr' or 'faster_rcnn'"),
        ("saco: [saco]", "saco: true", "`methods.saco` is True"),
        ("[saco]\n  memcap: [memcap]", "[]\n  memcap: []", "`methods`: switch at least one on"),
        ("heads: 3", "heads: 5", r"`saco.network`: `heads` \(5\) must divide"),
        ("reads: features", "reads: objects", "`updown.reads: objects` needs.*faster_rcnn"),
        ("word_prior: false", "word_prior: true", "`saco.network.word_prior` compares.*siglip"),
        ("beta: 0.07", "alpha: 0.07", r"line \d+: not valid YAML.*duplicate key"),
    ],
)
def test_a_wrong_value_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_params(edited(tmp_path, old, new))


@pytest.mark.parametrize(("written", "value"), [("1e-06", 1e-6), ("1", 1.0)])
def test_numbers_are_read_as_dvc_writes_them(tmp_path, written, value):
    assert load_params(edited(tmp_path, "alpha: 0.05", f"alpha: {written}")).saco.alpha == value


def test_a_word_prior_needs_siglips_own_weights():
    values = sized("cider").model_dump()
    values["features"]["weights"] = "random"
    with pytest.raises(InputError, match=r"word_prior.*`features\.weights: pretrained`"):
        check_params(values, ROOT / "params.yaml")


@pytest.mark.parametrize("method", ["memcap", "baseline"])
def test_only_saco_ranks_by_neighbours(method):
    values = sized("cider").model_dump()
    values["generate"][method]["ranking"] = values["generate"]["saco"]["ranking"]
    with pytest.raises(
        InputError, match=rf"`generate`: only SACO.*`{method}\.ranking\.neighbours`"
    ):
        check_params(values, ROOT / "params.yaml")


def test_only_saco_on_a_vlm_writes_from_another_size():
    values = sized("cider").model_dump()
    values["generate"]["saco"]["photo_size"] = 512
    with pytest.raises(InputError, match=r"photo_size` serves only `features\.backend: vlm`"):
        check_params(values, ROOT / "params.yaml")
    values["generate"]["baseline"]["photo_size"] = 512
    with pytest.raises(InputError, match=r"only SACO.*`baseline\.photo_size`"):
        check_params(values, ROOT / "params.yaml")


def test_the_committed_params_are_the_tiny_size():
    assert sized("tiny") == load_params(ROOT / "params.yaml")


@pytest.mark.parametrize("size", ["tiny", "cpu", "paper"])
def test_every_size_keeps_the_papers_method_settings(size):
    params = sized(size)
    saco = params.saco
    assert (saco.beta / saco.alpha, saco.tau) == pytest.approx((0.7 / 0.5, 0.08))
    assert (saco.theta, saco.phi, saco.omega, saco.network.encoder_layers) == (0.9, 0.5, 0.8, 3)
    assert (params.generate.saco.beam_size, params.generate.saco.max_words) == (3, 30)
    assert params.memcap_finetune.rewards.model_dump() == {"cider": 1, "cls": 1, "ppl": 0.5}


def test_the_paper_size_has_the_papers_schedules_and_shapes():
    params = sized("paper")
    train, finetune, memcap = params.saco_train, params.saco_finetune, params.memcap
    assert (train.epochs, train.batch_size, train.learning_rate) == (10, 128, 1e-4)
    assert (train.warmup, train.weight_decay, train.anchor_share) == (0.1, 0.01, 1)
    assert (params.saco.alpha, params.saco.beta) == (0.5, 0.7)
    assert (finetune.epochs, finetune.learning_rate, finetune.baseline) == (3, 1e-5, "greedy")
    assert (params.saco.negatives, params.saco.positives) == ("sampled", "any_style")
    assert (memcap.network.embedding, memcap.network.hidden, memcap.memory.slots) == (300, 512, 100)
    assert (params.memcap_pretrain.learning_rate, params.memcap_pretrain.decay) == (5e-4, "none")
    assert (params.memcap_train.learning_rate, params.memcap_train.decay) == (5e-4, "stepped")
    assert (params.decompose.margin, params.memcap_pretrain.graphs) == (0, "image")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("width: 96", "width: 96000", "`saco.network.width`: it should be at most 4,096"),
        ("0  # of every phase", f"{10**22}  #", "`training.seed`: it should be at most 18,"),
        ("losses: {}", "losses: {mine: 1e99}", "`saco.losses`: it should be between"),
        ("launcher: null", "launcher: run 'x", r"`launcher`: .*\(no closing quotation"),
        ("launcher: null", "launcher: ' '", "`launcher`: name a program"),
        ("root: data/demo", r'root: "a\0b"', "`data.root`: .* no NUL"),
        ("device: auto", "device: 2024-13-45", f"line {DEVICE_LINE}: .*no valid timestamp"),
        ("device: auto", f"device: {'1' * 5000}", f"line {DEVICE_LINE}: .*no valid int"),
        ("device: auto", "device: !!bool perhaps", f"line {DEVICE_LINE}: .*no valid bool"),
        (
            "device: auto",
            f"device: {'[' * 3000}{']' * 3000}",
            f"line {DEVICE_LINE}: .*nested more than 20",
        ),
    ],
    ids=range(10),
)
def test_an_absurd_value_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_params(edited(tmp_path, old, new))
    with pytest.raises(InputError, match=message):
        check_params(ParamsFile(tmp_path / "params.yaml").values(), tmp_path)


@pytest.mark.parametrize("size", ["best", "cider", "voice"])
def test_no_number_is_unbounded(size):
    values = sized(size).model_dump()
    for key, value in list(leaves(values)):
        if type(value) in (int, float):
            *sections, name = key.split(".")
            section = reduce(dict.get, sections, values)
            section[name] = type(value)(10**40)
            with pytest.raises(InputError, match=f"`{key}`"):
                check_params(values, ROOT)
            section[name] = value


def test_params_yaml_names_every_key_but_those_of_its_null_sections():
    written = set(re.findall(r"\w+", (ROOT / "params.yaml").read_text()))
    keys = [key for key, _ in leaves(load_params(ROOT / "params.yaml").model_dump())]
    assert {key for key in keys if key.split(".")[-1] not in written} == set()


def test_setting_lists_and_null_sections_by_dvc_keeps_every_comment(tmp_path):
    path = edited(tmp_path, "", "")
    comments = re.findall("#.*", path.read_text())
    changes = "data.sources=[own] methods.baselines=[updown] training.trackers=[wandb]"
    changes += " memcap.styles=[sad] evaluate.metrics=[cls] +saco_finetune.optimizer=muon"
    changes += " generate.saco.selection={samples:2,temperature:0.7,style:1.0}"
    apply_overrides(path, changes.split())
    params = load_params(path)
    assert (params.memcap.styles, params.saco_finetune.optimizer) == (["sad"], "muon")
    assert params.generate.saco.selection.samples == 2
    assert re.findall("#.*", path.read_text()) == comments
