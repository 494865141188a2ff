"""dvc.yaml against the stages' source: each declares exactly what it uses."""

import ast
import re
from functools import cache

import grimp
import pytest
from ruamel.yaml import YAML

from stylecap.config import Params
from tests.toy import ROOT

GRAPH = YAML(typ="safe", pure=True).load(ROOT / "dvc.yaml")["stages"]
STAGES = {name: stage.get("do", stage) for name, stage in GRAPH.items()}
INERT = {"errors", "progress", "settings", "threads"}  # these cannot change what a stage writes

each_stage = pytest.mark.parametrize("name", STAGES)


def script(name):
    return STAGES[name]["cmd"].split()[2].replace(".", "/") + ".py"


def nodes(name):
    return list(ast.walk(ast.parse((ROOT / script(name)).read_text())))


@cache
def library():
    return grimp.build_graph("stylecap", exclude_type_checking_imports=True, cache_dir=None)


def outputs(stage):
    entries = [entry for kind in ("outs", "metrics", "plots") for entry in stage.get(kind, [])]
    return [entry if isinstance(entry, str) else next(iter(entry)) for entry in entries]


def within(path, folder):
    return f"{path}/".startswith(f"{folder}/")


@each_stage
def test_a_stage_depends_on_its_script_and_the_rooms_that_it_imports(name):
    imports = [n for n in nodes(name) if isinstance(n, ast.ImportFrom)]
    named = {n.module for n in imports} | {f"{n.module}.{a.name}" for n in imports for a in n.names}
    imported = named & library().modules
    modules = imported.union(*map(library().find_upstream_modules, imported))
    rooms = {module.split(".")[1] for module in modules if "." in module} - INERT
    code = {dep for dep in STAGES[name]["deps"] if dep.startswith(("pipeline/", "stages/"))}
    assert all((ROOT / dep).exists() for dep in code)
    assert {dep.removeprefix("pipeline/stylecap/").removesuffix(".py") for dep in code} == {
        script(name).removesuffix(".py"),
        *rooms,
    }


@each_stage
def test_a_stage_declares_the_params_that_it_reads(name):
    source = (ROOT / script(name)).read_text()
    keys = set(re.findall(r"\bparams\.([\w.]+)", source))
    used = {key for key in keys if not any(key.startswith(f"{other}.") for other in keys)}
    assert set(STAGES[name].get("params", [])) == used
    passed_whole = [n for n in nodes(name) if isinstance(n, ast.Name) and n.id == "params"]
    assert len(passed_whole) == len(re.findall(r"\bparams\.", source))


@each_stage
def test_a_stage_declares_the_paths_that_it_names(name):
    source = (ROOT / script(name)).read_text()
    source = source.replace("{method}", STAGES[name]["cmd"].split()[-1]).replace("{params.", "${")
    named = set(re.findall(r'Path\(f?"([^"]+)"\)', source))
    read = {dep for dep in STAGES[name]["deps"] if dep.startswith(("data/", "models/", "reports/"))}
    written = outputs(STAGES[name])
    assert read <= named
    for path in named - read:
        assert any(within(path, out) or within(out, path) for out in written), path
    for out in written:
        assert any(within(path, out) or within(out, path) for path in named), out


def test_every_section_of_the_params_is_some_stages():
    declared = {key.split(".")[0] for stage in STAGES.values() for key in stage.get("params", [])}
    assert declared == set(Params.model_fields) - {"launcher"}  # which reruns nothing


def test_features_and_tags_never_depend_on_captions():
    for name in ("features", "objects"):
        data = [dep for dep in STAGES[name]["deps"] if dep.startswith(("data/", "$"))]
        assert data == ["data/prepared/images.jsonl"]
