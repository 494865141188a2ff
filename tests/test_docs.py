"""The manual is true of the code: its links resolve, its names exist and its commands run."""

import ast
import functools
import importlib.util
import itertools
import json
import re
import shlex
import shutil
import typing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import typer
from dvc.cli import parse_args
from dvc.utils.hydra import apply_overrides, get_hydra_sweeps
from PIL import Image
from pydantic import BaseModel
from ruamel.yaml import YAML
from typer.testing import CliRunner

from stylecap.config import Params
from stylecap.data.entries import Listing
from stylecap.data.published import Published
from stylecap.store.params import load_params
from stylecap.ui.cli.main import app
from stylecap.ui.cli.overlay import read_presets
from tests.captioner import test_captioner

ROOT = Path(__file__).parents[1]
LIBRARY = ROOT / "pipeline/stylecap"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PROGRAMS = ("stylecap", "dvc", "make", "python")

made = test_captioner.made  # a fixture, with a model of each method
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCE.sub("", page.read_text())


def spans(page):
    """The page's inline code, but for what belongs to the data set that its reader is to add."""
    return [span for span in re.findall(r"`([^`\n]+)`", prose(page)) if "pets" not in span]


def blocks(page, language):
    return [code for name, code in FENCE.findall(page.read_text()) if name == language]


def lines(page):
    """The words of each line of shell."""
    script = "".join(blocks(page, "sh")).replace("\\\n", " ")
    parts = (part for line in script.splitlines() for part in re.split(r" &&? ?", line))
    return [words for part in parts if (words := shlex.split(part, comments=True))]


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, start):
    name, _, anchor = link.partition("#")
    target = start.parent / name if name else start
    return target.exists() and (not anchor or anchor in anchors(target))


@functools.cache
def sources():
    """The text of everything that the manual describes."""
    files = [ROOT / name for name in ("dvc.yaml", "params.yaml", "Makefile", "pyproject.toml")]
    for folder in ("pipeline", "stages", "benchmarks"):
        found = (ROOT / folder).rglob("*")
        files += (f for f in found if f.suffix in (".py", ".yaml", ".toml", ".html"))
    return {f: f.read_text() for f in files if ROOT / "benchmarks/results" not in f.parents}


@functools.cache
def source_words():
    text = "\n".join([*sources().values(), (ROOT / "tests/conftest.py").read_text()])
    return {*re.findall(r"\w+", text), *(file.stem for file in LIBRARY.rglob("*.*"))}


@functools.cache
def stages():
    graph = YAML(typ="safe", pure=True).load(ROOT / "dvc.yaml")["stages"]
    return {name: stage.get("do", stage) for name, stage in graph.items()}


@each_page
def test_every_link_leads_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")([^)"]+)', prose(page))
    assert [to for to in links if "://" not in to and not leads_somewhere(to, page)] == []


def test_the_source_points_only_to_pages_that_exist():
    text = "\n".join(sources().values())
    links = set(re.findall(r"\bdocs/[\w/-]+\.\w+(?:#[\w-]+)?", text))
    assert links
    assert [link for link in links if not leads_somewhere(link, ROOT / "README.md")] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])] == []


def definition(file, name):
    """A module's function, class, `Class.method` or constant, or with no name the module."""
    node = ast.parse(file.read_text())
    for part in name.split(".") if name else ():
        named = {}
        for child in node.body:
            targets = getattr(child, "targets", [getattr(child, "target", child)])
            named |= {getattr(t, "name", getattr(t, "id", None)): child for t in targets}
        if (node := named.get(part)) is None:
            break
    return node


@each_page
def test_every_file_and_function_exists(page):
    named = (re.fullmatch(r"([\w/]+\.py)(?:::([\w.]+))?", span) for span in spans(page))
    for found in filter(None, named):
        files = [file for base in (LIBRARY, ROOT) if (file := base / found[1]).exists()]
        assert files, found[0]
        assert definition(files[0], found[2]), found[0]


@each_page
def test_every_folder_exists_or_is_written_by_a_stage(page):
    written = [out for stage in stages().values() for out in stage.get("outs", ())]
    for span in spans(page):
        if re.fullmatch(r"\w[\w/]*/\w+/|(?:data|models|reports)/\w+/[\w.]+", span):
            exists = any((base / span).exists() for base in (LIBRARY, ROOT))
            path = Path(span)
            made = any(path.is_relative_to(o) or Path(o).is_relative_to(path) for o in written)
            assert exists or made or span in (ROOT / "dvc.yaml").read_text(), span


@pytest.mark.parametrize(("method", "count"), [("saco", 16), ("memcap", 9)])
def test_each_equation_leads_to_code_that_cites_it(method, count):
    row = r"^\| Eq\. ([\d, ]+) \|.*`([\w/.]+)(?:::([\w.]+))?` \|$"
    listed = []
    for numbers, file, name in re.findall(row, prose(ROOT / f"docs/{method}.md"), re.MULTILINE):
        code = ast.unparse(definition(LIBRARY / file, name))
        listed += numbers.split(", ")
        for number in numbers.split(", "):
            assert re.search(rf"Eq\. (\d+ and )?{number}\b", code), (number, file)
    assert listed == [str(number + 1) for number in range(count)]


def is_setting(model, key):
    name, _, rest = key.partition(".")
    if name not in model.model_fields:
        return False
    kind = model.model_fields[name].annotation
    sections = [k for k in (kind, *typing.get_args(kind)) if isinstance(k, type(BaseModel))]
    return not rest or any(is_setting(section, rest) for section in sections)


@each_page
def test_every_setting_is_in_the_schema(page):
    keys = (re.match(r"\w+(\.\w+)+(?=$|[:=])", span) for span in spans(page))
    keys = [key[0] for key in keys if key and key[0].split(".")[0] in Params.model_fields]
    files = (".json", ".jsonl", ".py")
    assert [key for key in keys if not key.endswith(files) and not is_setting(Params, key)] == []


@each_page
def test_every_other_name_and_flag_is_in_the_source(page):
    """This catches a renamed class, metric, stage or variable, wherever it was defined."""
    words = source_words() | set(re.findall(r"\w+", "".join(blocks(page, "python"))))
    names = {span for span in spans(page) if re.fullmatch(r"[A-Za-z_]\w+", span)}
    assert names - words <= {"imagefolder", "caption_romantic"}  # which describe users' files
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    named = {span.split()[0] for span in spans(page) if span.startswith("--")}
    assert named - flags <= {"--help", "--allow-missing"}


def parse_stylecap(words):
    """Parses a line as the program would, runs nothing, and returns the arguments."""
    command = typer.main.get_command(app)
    while words and hasattr(command, "commands") and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    return command.make_context("stylecap", list(words)).params


def check_dvc(words, folder):
    arguments = parse_args(words)
    if words[0] in ("repro", "push", "pull"):
        assert {target.split("@")[0] for target in arguments.targets} <= set(stages())
    if settings := getattr(arguments, "set_param", None):
        first, *_ = get_hydra_sweeps({"params.yaml": settings})
        path = shutil.copy(ROOT / "params.yaml", folder)
        apply_overrides(path, first["params.yaml"])
        load_params(Path(path))


def check(program, *words, folder):
    if program == "stylecap":
        arguments = parse_stylecap(words)
        read_presets(arguments.get("presets") or [])
        assert words[0] != "sweep" or is_setting(Params, words[1])
    elif program == "dvc":
        check_dvc(list(words), folder)
    elif program == "make":
        assert re.search(rf"^{words[0]}:", (ROOT / "Makefile").read_text(), re.MULTILINE)
    elif program == "python" and words[0] == "-m":
        assert importlib.util.find_spec(words[1])
    elif program == "python":
        assert (ROOT / words[0]).exists()


@each_page
def test_every_command_is_understood(page, tmp_path):
    for words in lines(page):
        check(*words, folder=tmp_path)
    for words in (span.split() for span in spans(page)):
        if len(words) > 1 and words[0] in PROGRAMS:
            commands = typer.main.get_command(app).commands
            only_named = (len(words) == 2 and words[0] == "stylecap" and words[1] in commands) or (
                words[:3] == ["dvc", "exp", "apply"] or words == ["dvc", "plots"]
            )
            if not only_named:
                check(*words, folder=tmp_path)


@pytest.mark.parametrize(
    "line",
    [
        "stylecap caption a.jpg --vioce noir",
        "stylecap inspect photos a.jpg",
        "stylecap use huge",
        "dvc exp run -S saco.alfa=1",
        "dvc exp run -S saco.alpha=high",
        "dvc repro saco_training",
        "make everything",
        "python -m benchmarks.nothing",
    ],
)
def test_a_wrong_command_is_noticed(line, tmp_path):
    with pytest.raises(Exception):  # noqa: B017, PT011, since each program has errors of its own
        check(*line.split(), folder=tmp_path)


def test_the_reference_has_every_command_and_stage():
    page = ROOT / "docs/reference.md"
    commands = {f"stylecap {name}" for name in typer.main.get_command(app).commands}
    assert commands <= set(spans(page))
    (diagram,) = blocks(page, "mermaid")
    drawn = {*re.findall(r"[\w*]+", diagram)}
    assert [s for s in stages() if not {s, s.split("_")[0] + "_*"} & drawn] == []


def test_each_arrow_between_two_stages_is_a_dependency():
    (diagram,) = blocks(ROOT / "docs/reference.md", "mermaid")
    arrows = [
        (first, second)
        for line in diagram.splitlines()
        for before, after in itertools.pairwise(line.split("-->"))
        for first, second in itertools.product(before.split(), after.split())
        if {first, second} <= set(stages())
    ]
    assert len(arrows) > 20
    for first, second in arrows:
        inputs = [dep.replace("${data.root}", "data/demo") for dep in stages()[second]["deps"]]
        inputs = [dep.replace("${updown.reads}", "features") for dep in inputs]
        pairs = itertools.product(map(Path, inputs), map(Path, stages()[first]["outs"]))
        assert any(a.is_relative_to(b) or b.is_relative_to(a) for a, b in pairs), (first, second)


def run(words, **options):
    result = CliRunner().invoke(app, [word.replace("~/", "home/") for word in words[1:]], **options)
    assert result.exit_code == 0, (words, result.output, result.exception)
    return result.stdout


def photos(*paths):
    for seed, path in enumerate(map(Path, paths)):
        path.parent.mkdir(parents=True, exist_ok=True)
        pixels = np.random.default_rng(seed).integers(256, size=(8, 8, 3), dtype=np.uint8)
        Image.fromarray(pixels).resize((96, 96)).save(path)


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    shutil.copy(ROOT / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_guides_folder_of_photos_is_checked_and_used(workspace, cache):
    page = ROOT / "docs/data.md"
    photos(*(f"home/my-photos/{name}" for name in re.findall(r"images/\S+", blocks(page, "")[0])))
    Path("home/my-photos/captions.csv").write_text(blocks(page, "csv")[0])
    checking, using = (words for words in lines(page) if "~/my-photos" in words)
    assert json.loads(run([*checking, "--json"]))["skipped"] == []
    assert "3 photos" in run(using)
    assert load_params(Path("params.yaml")).data.sources == ["own"]


def test_the_documented_presets_lead_back_to_the_shipped_settings(workspace):
    shipped = load_params(Path("params.yaml"))
    of_demo = [w for page in PAGES for w in lines(page) if w[:3] == ["stylecap", "use", "demo"]]
    *away, back = of_demo
    for words in away:
        run(words)
        assert load_params(Path("params.yaml")) != shipped
    run(back)
    assert load_params(Path("params.yaml")) == shipped


def test_the_guides_new_data_set_is_found_and_read(tmp_path):
    page, names = ROOT / "docs/extending.md", {}
    exec(next(code for code in blocks(page, "python") if "read_pets" in code), names)
    (row,) = re.findall(r'`("pets": .*?)`', prose(page))
    added = eval(f"{{{row}}}", {"Published": Published, "pets": SimpleNamespace(**names)})
    (line,) = re.findall(r"lines like `(.*?)`", prose(page))
    photos(tmp_path / "images/rex.jpg")
    (tmp_path / "pets.list").write_text(line)
    listing = Listing(tmp_path)
    (entry,) = added["pets"].read(listing, added["pets"].find(listing))
    assert (entry.photo.path, entry.style) == ("images/rex.jpg", "romantic")


def test_the_scene_graph_is_what_the_command_prints():
    (session,) = blocks(ROOT / "docs/memcap.md", "console")
    command, _, printed = session.partition("\n")
    _, _, sentence, _, *words = shlex.split(command)
    assert run(words, input=sentence).strip() == printed.strip()


@pytest.mark.slow
def test_the_captioning_guide_runs(made, workspace, cache):
    """The models are tiny and random. The lines with --voice need large ones, and are not run."""
    for method in ("saco", "memcap"):
        shutil.copytree(made[0] / method, Path("models", method))
    photos("beach.jpg", "holiday/1.jpg")
    page = ROOT / "docs/captioning.md"
    for words in lines(page):
        if "--voice" not in words:
            assert ("beach.jpg" in run(words)) == (words[1] == "caption")
    (example,) = blocks(page, "python")
    exec(example, defined := {})
    assert set(defined["result"].captions) == set(defined["captioner"].styles)
