"""dvc.yaml against the stages' source: each declares exactly what it uses."""

import ast
from functools import cache
from types import SimpleNamespace

import pytest

from stylecap import paths
from stylecap.config import Params
from tests.code_deps import (
    CODE,
    LIBRARY,
    ROOT,
    code_of,
    modules_used,
    read_stages,
    rewritten,
    source_of,
)

STAGES = read_stages()
ITEMS = {"${methods.saco}": "saco", "${methods.memcap}": "memcap", "${methods.baselines}": "updown"}
REMEDY = "an import has changed: run `python -m tests.code_deps` to bring dvc.yaml up to date"

each_stage = pytest.mark.parametrize("name", STAGES)


@cache
def nodes(name):
    return source_of(STAGES[name]["cmd"])


def method_of(name):
    return ITEMS.get(STAGES[name].get("foreach"), "")


def listed(name, *kinds):
    entries = [entry for kind in kinds for entry in STAGES[name].get(kind, [])]
    names = [entry if isinstance(entry, str) else next(iter(entry)) for entry in entries]
    return [path.replace("${item}", method_of(name)) for path in names]


def outputs(name):
    return listed(name, "outs", "metrics", "plots")


def within(path, folder):
    return f"{path}/".startswith(f"{folder}/")


def expressions_on(variable, name):
    """The longest expressions of a stage that start with `variable`, such as `params.data.root`."""
    fields = {ast.Attribute: "value", ast.Call: "func", ast.BinOp: "left"}
    inner = {n: getattr(n, fields[type(n)]) for n in nodes(name) if type(n) in fields}
    for expression in inner.keys() - inner.values():
        first = expression
        while first in inner:
            first = inner[first]
        if getattr(first, "id", None) == variable:
            yield ast.unparse(expression)


def rerun_by(file):
    """The stages that depend on a file of the library."""
    assert (ROOT / LIBRARY / file).exists()
    path = f"{LIBRARY}/{file}"
    return {name for name in STAGES if any(within(path, dep) for dep in listed(name, "deps"))}


def before(name):
    """The stages whose outputs lead to this one. The data set is taken to be the demo."""
    deps = [dep.replace("${data.root}", "data/demo") for dep in listed(name, "deps")]
    feeding = {
        other
        for other in STAGES
        if any(within(dep, out) or within(out, dep) for dep in deps for out in outputs(other))
    }
    return feeding.union(*map(before, feeding))


@each_stage
def test_a_stage_depends_on_the_code_that_it_imports(name):
    declared = [dep for dep in listed(name, "deps") if dep.startswith(CODE)]
    assert declared == code_of(STAGES[name]["cmd"]), REMEDY
    assert {"stages/__init__.py", f"{LIBRARY}/config.py", f"{LIBRARY}/paths.py"} < {*declared}


def test_the_graph_is_as_the_tool_would_write_it():
    assert rewritten() == (ROOT / "dvc.yaml").read_text(), REMEDY


@each_stage
def test_a_stage_declares_the_params_that_it_reads(name):
    found = expressions_on("params", name)
    keys = {key.removeprefix("params.").removesuffix(".model_dump()") for key in found}
    used = {key for key in keys if not any(key.startswith(f"{other}.") for other in keys)}
    assert set(STAGES[name].get("params", [])) == used

    # `params` as a whole goes only to the script's own helpers, whose keys are counted above.
    helpers = {node.name for node in nodes(name) if isinstance(node, ast.FunctionDef)}
    calls = [node for node in nodes(name) if isinstance(node, ast.Call)]
    seen = [arg for call in calls if getattr(call.func, "id", "") in helpers for arg in call.args]
    seen += [node.value for node in nodes(name) if isinstance(node, ast.Attribute)]
    assert all(node in seen for node in nodes(name) if getattr(node, "id", "") == "params")


@each_stage
def test_a_stage_declares_the_paths_that_it_names(name):
    params = SimpleNamespace(updown=SimpleNamespace(reads="${updown.reads}"))
    scope = {"paths": paths, "params": params, "method": method_of(name)}
    named = {eval(expression, scope).as_posix() for expression in expressions_on("paths", name)}
    read = {dep for dep in listed(name, "deps") if not dep.startswith((*CODE, "${data.root}"))}
    assert read <= named
    for path in named:
        is_written = any(within(path, out) or within(out, path) for out in outputs(name))
        assert is_written or any(within(path, dep) for dep in read), path
    for out in outputs(name):
        assert any(within(path, out) or within(out, path) for path in named), out
    assert set(expressions_on("Path", name)) <= {"Path(params.data.root)"}


@each_stage
def test_only_the_report_imports_ui_and_never_its_commands(name):
    modules = modules_used(nodes(name))
    used = {module.split(".")[2] for module in modules if module.startswith("stylecap.ui.")}
    assert used <= ({"report", "inspection"} if name.startswith("report") else set())


def test_every_section_of_the_params_is_some_stages():
    declared = {key.split(".")[0] for stage in STAGES.values() for key in stage.get("params", [])}
    assert declared == set(Params.model_fields) - {"launcher"}  # which reruns nothing


def test_features_and_tags_never_depend_on_captions():
    for name in ("features", "objects"):
        data = [dep for dep in listed(name, "deps") if not dep.startswith(CODE)]
        assert data == ["data/prepared/images.jsonl"]


def test_editing_chinese_grammar_does_not_rerun_sacos_training():
    needed = {"saco_train", *before("saco_train")}
    assert needed == {"demo", "prepare", "features", "objects", "index", "saco_train"}
    assert "scene_graphs" in rerun_by("memcap/graphs/chinese.py")
    assert not rerun_by("memcap/graphs/chinese.py") & needed
    # The English demo is drawn again with the same bytes, so DVC stops there.
    assert rerun_by("data/demo/chinese.py") == {"demo"}


def test_a_loss_of_your_own_reruns_only_sacos_training_and_what_follows():
    following = {name for name in STAGES if "saco_train" in before(name)}
    assert rerun_by("saco/own_losses.py") - following == {"saco_train"}


@pytest.mark.parametrize(("method", "other"), [("saco", "memcap"), ("memcap", "saco")])
def test_one_papers_model_is_no_part_of_the_others_stages(method, other):
    stages = rerun_by(f"{method}/model.py")
    assert f"generate_{method}" in stages
    assert not {method_of(name) for name in stages} & {other, "updown"}


def test_editing_how_captions_are_chosen_trains_nothing_again():
    for file in ("compat/ranker.py", "decode/select.py", "decode/writer.py", "packing.py"):
        assert "generate_saco" in rerun_by(file)
        assert not any(name.endswith(("train", "finetune")) for name in rerun_by(file))


def test_editing_a_command_or_the_app_reruns_nothing():
    for folder in ("ui/cli", "ui/app", "captioner"):
        files = (file.relative_to(ROOT / LIBRARY) for file in (ROOT / LIBRARY / folder).rglob("*"))
        assert not any(rerun_by(file.as_posix()) for file in files)


@pytest.mark.parametrize(
    ("file", "stage"),
    [
        ("data/ratings/flickrstyle.csv", "index"),
        ("data/endings/flickrstyle.csv", "index"),
        ("memcap/voice/bundled/noir.csv", "pairs"),
        ("ui/report/templates/report.html", "report"),
        ("ui/report/papers.toml", "report"),
    ],
)
def test_a_file_of_data_in_the_library_reruns_the_stage_that_reads_it(file, stage):
    assert stage in rerun_by(file)
