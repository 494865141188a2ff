"""Rewrites each stage's code in dvc.yaml from what it imports: `python -m tests.code_deps`.

tests/test_graph.py fails until this has been run after a change of imports.
"""

import ast
import re
import sys
import textwrap
from functools import cache
from pathlib import Path

import grimp
from ruamel.yaml import YAML

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = "pipeline/stylecap"
CODE = "pipeline/", "stages/"
COMPAT = "stylecap.compat"
# These packages serve all methods alike, so a stage that uses any of one declares it all.
WHOLE = "store", "text", "train", "vision", "ui/report"
# These print messages or start processes, and cannot change what a stage writes.
INERT = {"stylecap", "stylecap.errors", "stylecap.progress", "stylecap.damage"}
RUNNER = {"stylecap.console", "stylecap.launch"}  # likewise, as stages/__init__.py uses them


def read_stages():
    """Each stage as dvc.yaml has it, with what stands under `do` beside its `foreach`."""
    stages = YAML(typ="safe", pure=True).load(ROOT / "dvc.yaml")["stages"]
    return {name: stage | stage.get("do", {}) for name, stage in stages.items()}


def script_of(command):
    return command.split()[2].replace(".", "/") + ".py"


def source_of(command):
    """The nodes of a script that `command` runs: its top, one function, and that one's helpers."""
    body = ast.parse((ROOT / script_of(command)).read_text()).body
    functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    reached = [functions.pop("main" if "main" in functions else command.split()[3])]
    for function in reached:  # which grows meanwhile
        names = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
        reached += [functions.pop(name) for name in sorted(names & functions.keys())]
    top = [node for node in body if not isinstance(node, ast.FunctionDef | ast.If)]
    return [node for statement in top + reached for node in ast.walk(statement)]


@cache
def import_graph():
    graph = grimp.build_graph("stylecap", exclude_type_checking_imports=True, cache_dir=None)
    for module in INERT:
        for importer in graph.find_modules_that_directly_import(module):
            graph.remove_import(importer=importer, imported=module)
    # Each function of compat imports its own module, so a caller uses only those that it names.
    body = ast.parse(_file_of(COMPAT).read_text()).body
    functions = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    for importer in graph.find_modules_that_directly_import(COMPAT):
        named = functions.keys() & re.findall(r"\w+", _file_of(importer).read_text())
        if modules := imports_in((n for name in named for n in ast.walk(functions[name])), graph):
            graph.remove_import(importer=importer, imported=COMPAT)
            for module in modules:
                graph.add_import(importer=importer, imported=module)
    return graph


def imports_in(nodes, graph):
    """The library's modules that these nodes import themselves."""
    found = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                found.add(name if name in graph.modules else node.module)
    return (found & graph.modules) - INERT


def modules_used(nodes, but=frozenset()):
    """The library's modules that these nodes import, directly or not."""
    direct = imports_in(nodes, import_graph()) - but
    return direct.union(*map(import_graph().find_upstream_modules, direct))


@cache
def code_of(command):
    """The files and folders whose contents decide what `command` writes."""
    runner = ast.walk(ast.parse((ROOT / "stages/__init__.py").read_text()))
    modules = modules_used(source_of(command)) | modules_used(runner, but=RUNNER)
    if any(module.startswith(COMPAT) for module in modules):
        modules.add(COMPAT)
    files = {_file_of(module) for module in modules}
    files |= {path for file in files for path in _data_of(file)}
    library = sorted(path.relative_to(ROOT).as_posix() for path in _folded(ROOT / LIBRARY, files))
    return [script_of(command), "stages/__init__.py", *library]


def _file_of(module):
    path = ROOT / "pipeline" / module.replace(".", "/")
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _data_of(file):
    """What a module finds beside itself, as in `Path(__file__).with_name("templates")`."""
    names = re.findall(r'__file__\)(?:\.with_name\(|\.parent / )"([^"]+)"', file.read_text())
    return [file.with_name(name) for name in names]


def _folded(folder, used):
    """The paths of `used` that lie in `folder`, with one folder for a package that is all used."""
    if folder in used:
        return [folder]
    entries = [path for path in folder.iterdir() if not path.name.startswith((".", "__pycache__"))]
    found = [path for path in entries if path.is_file() and path in used]
    found += [path for entry in entries if entry.is_dir() for path in _folded(entry, used)]
    is_all = {*entries} <= {*found, folder / "__init__.py"}
    is_whole = folder.relative_to(ROOT / LIBRARY).as_posix() in WHOLE
    return [folder] if found and (is_all or is_whole) else found


def _anchor(path):
    name = path.removeprefix(f"{LIBRARY}/").removesuffix(".py")
    return "stages" if name == "stages/__init__" else re.sub(r"\W", "-", name)


def _flow_list(groups, indent):
    """A YAML list in brackets, in which each group starts a line."""
    wrapper = textwrap.TextWrapper(98 - len(indent), break_on_hyphens=False, break_long_words=False)
    lines = [line for group in groups if group for line in wrapper.wrap(", ".join(group) + ",")]
    return indent + "[" + f"\n{indent} ".join(lines).removesuffix(",") + "]\n"


def rewritten():
    """The text of dvc.yaml, with all but the code of its stages as it was."""
    stages = {stage["cmd"]: stage for stage in read_stages().values()}
    code = {command: code_of(command) for command in stages}
    anchors = {}

    def deps(match):
        head, indent, command = match["head"], match["indent"], match["command"]
        # Stages may share a command, so their data are read from the text, less its aliases.
        listed = re.sub(r"\*[\w-]+", "stages/", textwrap.dedent(match["deps"]))
        data = [dep for dep in YAML(typ="safe").load(listed) or () if not dep.startswith(CODE)]
        script, *shared = code[command]
        anchors.update({path: _anchor(path) for path in shared})
        groups = (
            [f'"{dep}"' if "$" in dep else dep for dep in data],
            [script, *(f"*{_anchor(path)}" for path in shared)],
        )
        return f"{head}{indent}deps:\n{_flow_list(groups, indent + '  ')}"

    stage = (
        r"(?P<head>^(?P<indent> +)cmd: (?P<command>.*)\n)"
        r"(?P=indent)deps:(?P<deps>.*\n(?:(?P=indent) .*\n)*)"
    )
    text = re.sub(stage, deps, (ROOT / "dvc.yaml").read_text(), flags=re.MULTILINE)
    table = "".join(f"      - &{name} {path}\n" for path, name in sorted(anchors.items()))
    return re.sub(r"  - code:.*\n(      - .*\n)*", f"  - code:\n{table}", text, count=1)


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "pipeline"))  # this tree's library, and not an installed one
    (ROOT / "dvc.yaml").write_text(rewritten())
