import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from stylecap.errors import UnavailableError
from stylecap.train import curves as trackers
from stylecap.train.checkpoint import Progress
from stylecap.train.curves import Curves
from tests import toy


def test_tensorboard_gets_the_whole_curve_of_a_resumed_run(tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    monkeypatch.setenv("DVC_EXP_NAME", "trial")
    run = toy.run(tmp_path, trackers=["tensorboard"])
    with trackers.tracking(run) as started:
        resumed = Progress(step=7, points=[(3, {"val/cider": 1.5})])
        Curves(run, resumed, started).add("val", {"cider": 2.5})
    events = EventAccumulator(str(tmp_path / "tensorboard/trial/toy/curves")).Reload()
    assert [(e.step, e.value) for e in events.Scalars("val/cider")] == [(3, 1.5), (7, 2.5)]


def test_a_missing_tracker_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(trackers, "find_spec", lambda _: None)
    run = toy.run(tmp_path, trackers=["mlflow"])
    with pytest.raises(UnavailableError, match="pip install mlflow"), trackers.tracking(run):
        pass
