"""A model's record, from two real phases of training to its export."""

import json
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from stylecap.baselines.model import Baseline
from stylecap.baselines.train import train_baseline
from stylecap.captioner.export import export_model
from stylecap.errors import StylecapError
from stylecap.packing import pack_model
from stylecap.train.finetune import finetune_on_cider
from stylecap.train.run import resumable
from tests import toy
from tests.workspace import IDENTITY

PARAMS = toy.params(
    baseline_train={"epochs": 3, "learning_rate": 0.05},
    data={"root": "/private/photos"},
    parse={"model": "/private/parser"},
)


def phase(folder, name, seed):
    training = PARAMS.training.model_copy(update={"seed": seed})
    return resumable(folder / "reports" / name, training, "cpu", [], [])


@pytest.fixture(scope="module")
def trained(tmp_path_factory, toy_data):
    folder, data = tmp_path_factory.mktemp("trained"), (toy_data.captions, toy_data.grids)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STYLECAP_CACHE", str(folder / "cache"))
        with phase(folder, "baseline_train", 7) as run:
            network = train_baseline("showtell", *data, PARAMS.baseline, PARAMS.baseline_train, run)
            network.features = network.features | {"backbone": "test_resnet", "weights": "random"}
            with run.saving(folder / "first", baseline=PARAMS.baseline) as model:
                network.save(model)
        with phase(folder, "baseline_finetune", 8) as run:
            finetune_on_cider(network, *data, PARAMS.baseline_finetune, run)
            with run.saving(folder / "second", folder / "first") as model:
                network.save(model)
    return folder


def packed(trained):
    out, changed = Path("models/packed"), toy.params(baseline__network={"hidden": 99}).baseline
    made_with = {"data": PARAMS.data, "parse": PARAMS.parse, "baseline": changed}
    pack_model(trained / "second", out, PARAMS.generate.baseline, [], out, made_with=made_with)
    return json.loads((out / "config.json").read_text())["provenance"], (
        out / "README.md"
    ).read_text()


def test_each_phase_is_recorded_as_it_ran_and_an_export_keeps_that(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record, card = packed(trained)
    assert list(record["phases"]) == ["baseline_train", "baseline_finetune"]
    for (name, found), seed, first in zip(record["phases"].items(), (7, 8), (1, 0), strict=True):
        rows = (trained / f"reports/{name}/plots/metrics/val/cider.tsv").read_text().splitlines()
        best, epoch = max((float(row.split()[-1]), n) for n, row in enumerate(rows[1:], first))
        assert found == {"seed": seed, "kept_epoch": epoch, "validation": {"cider": best}}
        assert f"| `{name}` | {seed} | {epoch} | cider {best:.4g} |" in card
    settings = record["settings"]
    assert settings["baseline_train"]["learning_rate"] == 0.05
    assert settings["baseline"]["network"]["hidden"] == 16  # and not what it is when it is packed
    assert (settings["data"]["sources"], settings["parse"]["model"]) == (["demo"], "parser")
    assert YAML(typ="safe").load(card.split("```yaml")[1].split("```")[0]) == settings
    assert "private" not in card

    export_model(Path("models/packed"), Path("export"))
    assert json.loads(Path("export/config.json").read_text())["provenance"] == record
    assert Path("export/README.md").read_text().startswith(card)


def test_the_commit_is_named_with_whether_the_sources_differ(trained, tmp_path, monkeypatch):
    def git(*words):
        return subprocess.check_output(["git", *words], text=True).strip()

    def state():
        record, card = packed(trained)
        assert (record["commit"] or "no commit") in card
        assert ("with uncommitted changes" in card) == bool(record["uncommitted_changes"])
        return record["commit"], record["uncommitted_changes"]

    monkeypatch.chdir(tmp_path)
    for name, value in (IDENTITY | {"GIT_CEILING_DIRECTORIES": str(tmp_path.parent)}).items():
        monkeypatch.setenv(name, value)
    assert state() == (None, None)
    git("init", "-q")
    assert state() == (None, None)
    Path("params.yaml").write_text("a: 1")
    git("add", "params.yaml")
    git("commit", "-qm", "first")
    Path("dvc.lock").write_text("a run writes this")
    assert state() == (git("rev-parse", "HEAD"), False)
    Path("params.yaml").write_text("a: 2")
    assert state() == (git("rev-parse", "HEAD"), True)
    monkeypatch.setenv("PATH", "")
    assert state() == (None, None)


def test_scores_that_diverge_inside_a_search_name_the_rate(trained, toy_data, tmp_path, cache):
    network = Baseline.load(trained / "first")
    network.style.weight.data.fill_(float("nan"))
    message = (
        r"stopped being finite at step 0, so no model was written. Lower `tuning.learning_rate`"
    )
    with pytest.raises(StylecapError, match=message), phase(tmp_path, "tuning", 0) as run:
        finetune_on_cider(network, toy_data.captions, toy_data.grids, PARAMS.baseline_finetune, run)
