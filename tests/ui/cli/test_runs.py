"""DVC experiments as runs, on a graph whose stages only copy files. Tests build on each other."""

import json
import re
import shlex
import shutil

import pytest
from dvc.repo import Repo
from typer.testing import CliRunner

from stylecap.errors import StylecapError
from stylecap.eval.results import Evaluation
from stylecap.ui.cli.main import app
from tests.toy import ROOT
from tests.ui.cli.test_compare import run
from tests.workspace import Workspace, stages_run

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("runs"),
    pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc"),
]

OWN_LOSSES = "pipeline/stylecap/saco/own_losses.py"
GRAPH = """
stages:
  prepare:
    cmd: mkdir data/prepared && echo ${data.seed} > data/prepared/seed
    deps: [pipeline/stylecap/store]
    outs: [data/prepared]
  saco_train:
    cmd: cat data/prepared/seed > models/saco && echo ${saco.alpha} >> models/saco
    deps: [data/prepared/seed, pipeline/stylecap/saco]
    params: [saco]
    outs: [models/saco]
  evaluate:
    cmd: cp -r "$MADE/$(tail -1 models/saco)/." reports
    deps: [models/saco]
    outs: [reports/saco/captions, reports/saco/metrics.json, reports/saco/details.json,
           reports/saco/items.npz]
    metrics: [reports/saco/headline.json, reports/memcap/headline.json]
"""


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    made = tmp_path_factory.mktemp("made")
    for alpha, fond in (("0.5", 1), ("0.3", 7)):
        run(made / alpha / "saco", fond)
        evaluation = Evaluation.load(made / alpha / "saco")
        evaluation.scores["all"] |= {"cider": 100.01 + fond, "own_style": 90.01 + fond}
        for model in ("saco", "memcap"):
            evaluation.save_headline(made / alpha / model)
    clone = Workspace(tmp_path_factory.mktemp("runs") / "clone", MADE=str(made), COLUMNS="100")
    (clone.folder / "dvc.yaml").write_text(GRAPH)
    clone.set(saco={"alpha": 0.5})
    clone.run("git commit -qam graph && dvc exp run -n full")
    clone.run("dvc exp run -n lower -S saco.alpha=0.3")
    return clone


@pytest.fixture
def stylecap(clone, monkeypatch):
    """It runs in this process, as does `dvc` below, which saves seconds of imports each time."""
    monkeypatch.chdir(clone.folder)
    for name, value in clone.environment.items():
        monkeypatch.setenv(name, value)
    return lambda line: CliRunner().invoke(app, line, catch_exceptions=False).stdout


def experiment(name, *settings, target=None):
    with Repo() as repo:
        repo.experiments.run(name=name, params=settings, targets=target and [target])


def test_the_readmes_table_shows_alpha_within_100_columns(clone):
    (line,) = re.findall(r"^dvc exp show.*", (ROOT / "README.md").read_text(), re.MULTILINE)
    table = clone.run(shlex.join(shlex.split(line, comments=True))).splitlines()
    (header,) = (row[:100].split() for row in table if "Experiment" in row)
    assert {"saco.cider", "memcap.own_style", "saco.alpha"} <= set(header)


def test_experiments_are_runs_with_settings_and_captions(stylecap):
    cells = json.loads(stylecap("compare full lower:saco --style fond --metrics cls --json"))
    assert [(cell["value"], *cell["settings"].values()) for cell in cells] == [
        (10, {"saco.alpha": 0.5}),
        (70, {"saco.alpha": 0.3}),
    ]
    best, *_ = json.loads(stylecap("compare full reports/saco --by-photo --json"))
    assert (best["first_caption"], best["second_caption"]) == ("a dog", "fond")
    with pytest.raises(StylecapError, match="holds no evaluation in reports/memcap"):
        stylecap("compare full:memcap")
    with pytest.raises(StylecapError, match="neither a folder"):
        stylecap("compare fuller")
    with pytest.raises(StylecapError, match="a stage of the pipeline writes here"):
        stylecap("evaluate reports/saco/captions")


def test_a_workspace_is_stale_once_its_settings_code_or_scores_change(clone, stylecap):
    for file, old, new, why in [
        ("params.yaml", "alpha: 0.3", "alpha: 0.4", "saco_train has not run since its command"),
        ("params.yaml", "losses: {}", "losses: {a: 1}", "`saco` changed in params.yaml"),
        (OWN_LOSSES, "import", "import ", "since pipeline/stylecap/saco changed"),
        ("reports/saco/metrics.json", "70", "71", "is not what evaluate last wrote"),
    ]:
        path = clone.folder / file
        kept = shutil.move(path, clone.folder / "kept")
        path.write_text(kept.read_text().replace(old, new))
        with pytest.raises(StylecapError, match=f"reports/saco are stale: .*{why}"):
            stylecap("compare reports/saco")
        kept.replace(path)
    assert "70.00" in stylecap("compare reports/saco --style fond")


@pytest.mark.parametrize(
    ("setting", "target", "why"),
    [
        ("saco.alpha=0.1", "saco_train", "evaluate has not run since models/saco changed"),
        ("saco.tau=0.5", "prepare", "saco_train has not run since .* changed"),
        ("data.seed=1", "prepare", "saco_train has not run since data/prepared/seed changed"),
    ],
)
def test_an_experiment_that_stopped_early_is_refused(clone, stylecap, setting, target, why):
    name = setting.partition("=")[0]
    experiment(name, setting, target=target)
    clone.run("git restore params.yaml")
    with Repo() as repo:
        repo.reproduce()
    with pytest.raises(StylecapError, match=f"of {name} are stale: {why}"):
        stylecap(f"compare full {name}")


def test_the_documented_way_back_keeps_edits_and_new_files(clone, stylecap):
    page = (ROOT / "docs/experiments.md").read_text()
    (back,) = re.findall(r"^(.*?) +# -S stays in the file", page, re.MULTILINE)
    (adopt,) = re.findall(r"^dvc get [^#\n]*", page, re.MULTILINE)
    work = {clone.folder / name: "" for name in (OWN_LOSSES, "pipeline/stylecap/saco/new.py")}
    for path in work:
        with path.open("a") as file:
            file.write("# mine\n")
        work[path] = path.read_text()
    experiment("own", "+saco.losses.mine=0.1", "saco.alpha=0.3")
    clone.run(back)
    assert "mine" not in (clone.folder / "params.yaml").read_text()
    clone.run(adopt.replace("--rev paper", "--rev own"))
    assert stages_run(clone.run("dvc repro")) == []
    clone.run(back)
    assert {path: path.read_text() for path in work} == work

    shown = stylecap("compare lower own").partition("\n\n")[0].splitlines()
    assert [row.split()[0] for row in shown[1:]] == ["saco.losses.mine", "pipeline/stylecap/saco"]


def test_a_sweep_leaves_out_an_own_loss_and_stale_scores(stylecap, caplog):
    swept = json.loads(stylecap("sweep saco.alpha --score fond.cls --json"))["points"]
    assert [(point["saco.alpha"], point["fond.cls"]) for point in swept] == [(0.3, 70), (0.5, 10)]
    assert "saco.alpha is left out, since its scores are stale" in caplog.text
    assert "different code" not in caplog.text


def test_an_experiment_whose_edited_code_never_ran_is_refused(clone, stylecap):
    (clone.folder / "pipeline/stylecap/saco/new.py").unlink()
    clone.run("dvc repro")
    (clone.folder / OWN_LOSSES).write_text("# never ran\n")
    experiment("edited", target="prepare")
    with pytest.raises(StylecapError, match="since pipeline/stylecap/saco changed"):
        stylecap("compare edited")
