"""`stylecap inspect` must agree with `dvc status`, which it does not call."""

import json
import shutil
from pathlib import Path

import pytest
from dvc.dependency import Dependency, ParamsDependency
from dvc.repo import Repo

from stylecap.ui.cli.status import artifact_status, stage_changes

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc")

PARAMS = {"a": {"x": 1, "y": [1e-06]}, "b": 2}
STAGES = {
    "one": {"cmd": "echo 1 > one", "deps": ["code"], "params": ["a.x"], "outs": ["one"]},
    "two": {"cmd": "cp one two", "deps": ["one", "code"], "params": ["a", "b"], "outs": ["two"]},
    "all": {"cmd": "echo 3 > all", "params": [{"params.yaml": None}], "outs": ["all"]},
}


def write(name, value):
    Path(name).unlink(missing_ok=True)
    Path(name).write_text(json.dumps(value))


def restage(name, **changes):
    write("dvc.yaml", {"stages": STAGES | {name: STAGES.get(name, {}) | changes}})


def rerun_only_the_first():
    write("code/a.py", "edited")
    with Repo() as repo:
        repo.reproduce("one")


CHANGES = {
    "nothing": lambda: None,
    "code": lambda: write("code/a.py", "edited"),
    "code that one stage has seen": rerun_only_the_first,
    "nested key": lambda: write("params.yaml", PARAMS | {"a": {"x": 1, "y": []}}),
    "deleted key": lambda: write("params.yaml", {"a": PARAMS["a"]}),
    "no params": lambda: Path("params.yaml").unlink(),
    "new key": lambda: restage("one", params=["a.x", "b"]),
    "edited output": lambda: write("one", "edited"),
    "deleted output": lambda: Path("one").unlink(),
    "no cache": lambda: shutil.rmtree(".dvc/cache"),
    "command": lambda: restage("two", cmd="cat one > two"),
    "always changed": lambda: restage("one", always_changed=True),
    "frozen": lambda: (restage("one", frozen=True), write("code/a.py", "edited")),
    "new stage": lambda: restage("new", cmd="true", deps=["code"], params=["b"], outs=["new"]),
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("site")))
        patch.setenv("DVC_NO_ANALYTICS", "1")
        Path("code").mkdir()
        write("code/a.py", "code")
        write("params.yaml", PARAMS)
        restage("one")
        with Repo.init(no_scm=True) as repo:
            repo.reproduce()
    return folder


@pytest.fixture(autouse=True)
def workspace(finished, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    monkeypatch.setenv("DVC_NO_ANALYTICS", "1")
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "workspace"))


def names_in(changes):
    for change in changes:
        if isinstance(change, str):
            yield change.removeprefix("changed ")
            continue
        for path, how in (entry for kind in change.values() for entry in kind.items()):
            yield from [f"{key} in {path}" for key in how] if isinstance(how, dict) else [path]


@pytest.mark.parametrize("change", CHANGES)
def test_each_stages_changes_are_those_of_dvc_status(change):
    CHANGES[change]()
    with Repo() as repo:
        expected = {stage: list(names_in(own)) for stage, own in repo.status().items()}
        found = stage_changes(repo.index.stages)
    assert {stage: names for stage, names in found.items() if names} == expected
    assert bool(expected) == (change != "nothing")


def test_an_artifact_is_stale_after_a_stale_stage():
    restage("one", cmd="echo 2 > one")
    Path("all").unlink()
    assert [(row["path"], row["state"], row["why"]) for row in artifact_status()] == [
        ("one", "stale", "changed: command"),
        ("two", "stale", "after one"),
        ("all", "missing", "changed: all"),
    ]


def test_what_two_stages_share_is_read_once(monkeypatch):
    read = []
    for kind, method in ((Dependency, "get_hash"), (ParamsDependency, "read_params")):

        def counted(dep, original=getattr(kind, method)):  # noqa: B008
            read.append(str(dep))
            return original(dep)

        monkeypatch.setattr(kind, method, counted)
    with Repo() as repo:
        stage_changes([stage for stage in repo.index.stages if stage.name != "all"])
    assert sorted(read) == ["code", "one", "params.yaml"]
