import subprocess
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path

import pytest

import stylecap
from stylecap.compat.moved import MOVED
from stylecap.compat.ranker import CandidateScores
from stylecap.lm import decoder
from stylecap.text.scene_graph import SceneGraph

PACKAGE = Path(stylecap.__file__).parent


def has_source(module):
    *folders, name = module.split(".")
    spec = PathFinder.find_spec(name, [str(PACKAGE.joinpath(*folders))])
    return bool(spec and spec.origin)


def test_an_old_path_gives_the_same_objects_as_the_new_one():
    from stylecap.text.graphs import graph
    from stylecap.training.likelihood import caption_loss

    assert caption_loss is decoder.caption_loss
    assert graph.SceneGraph is SceneGraph


def test_an_old_name_gives_the_renamed_object():
    from stylecap.decoding.ranking import Merits
    from stylecap.training.likelihood import force

    assert force is decoder.teacher_forcing
    assert Merits is CandidateScores


@pytest.mark.parametrize("name", ["stylecap.nothing", "stylecap.training.nothing", "json.cli.main"])
def test_a_module_that_never_existed_is_not_found(name):
    with pytest.raises(ModuleNotFoundError):
        import_module(name)


def test_a_name_that_never_existed_is_not_found():
    with pytest.raises(ImportError, match="nothing"):
        from stylecap.training.likelihood import nothing  # noqa: F401


def test_every_entry_leads_from_a_module_that_is_gone_to_one_that_exists():
    assert [old for old in MOVED if has_source(old)] == []
    assert [new for new in MOVED.values() if not has_source(new)] == []


@pytest.mark.parametrize("order", [1, -1])
def test_no_module_is_executed_twice(order):
    paths = ["stylecap.text.graphs.graph", "stylecap.text.scene_graph"][::order]
    program = f"""
import sys
executed = []
sys.addaudithook(lambda event, args: event == "exec" and executed.append(args[0].co_filename))
import {", ".join(paths)}
print(sum(name.endswith("scene_graph.py") for name in executed))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "1"
