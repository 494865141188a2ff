import os
from dataclasses import replace
from pathlib import Path

import grimp
import pytest

import stylecap
from stylecap.train.loop import train
from stylecap.train.run import resumable, training_sources
from tests import toy
from tests.train.test_loop import SETTINGS, Line


def test_a_checkpoint_belongs_to_its_params_data_and_code(tmp_path, cache, monkeypatch):
    data, code = tmp_path / "model/weights", tmp_path / "library/__init__.py"
    for path in (data, code):
        path.parent.mkdir()
        path.write_text("x = 1")
    monkeypatch.setattr(stylecap, "__file__", str(code))

    def checkpoint(settings=SETTINGS, seed=0):
        training = toy.params(training={"seed": seed}).training
        with resumable(tmp_path / "curves", training, "cpu", [settings], [data.parent]) as run:
            return run.checkpoint

    names = [
        checkpoint(),
        checkpoint(seed=1),
        checkpoint(SETTINGS.model_copy(update={"warmup": 0.2})),
    ]
    assert checkpoint() == names[0]
    for path in (data, code):
        path.write_text("x = 2")
        names.append(checkpoint())
    assert len(set(names)) == 5


def test_a_checkpoint_is_dropped_only_once_the_outputs_are_written(tmp_path, cache):
    (cache / "checkpoints").mkdir(parents=True)
    (abandoned := cache / "checkpoints/.old.npz.0123abcd.partial").touch()
    os.utime(abandoned, (0, 0))
    arguments = tmp_path / "curves", toy.params().training, "cpu", [SETTINGS], []
    with pytest.raises(OSError, match="full"), resumable(*arguments) as run:  # noqa: PT012
        train(Line(), SETTINGS, replace(run, checkpoint_seconds=0))
        raise OSError("the disk is full")
    again = Line()
    with resumable(*arguments) as run:
        train(again, SETTINGS, run)
    assert again.steps == 0
    assert not any(run.checkpoint.parent.iterdir())


def test_the_code_that_names_a_checkpoint_is_all_that_training_imports_and_no_interface():
    graph = grimp.build_graph("stylecap", cache_dir=None, exclude_type_checking_imports=True)
    methods = ["saco.train", "memcap.train", "memcap.voice.train", "baselines.train"]
    tasks = {f"stylecap.{name}" for name in [*methods, "train.finetune", "train.judge"]}
    root = Path(stylecap.__file__).parents[1]
    paths = (file.relative_to(root).with_suffix("") for file in training_sources())
    covered = {".".join(path.parts).removesuffix(".__init__") for path in paths}
    imported = tasks.union(*map(graph.find_upstream_modules, tasks))
    interfaces = graph.find_descendants("stylecap.ui")
    assert imported <= covered
    assert not covered & interfaces
