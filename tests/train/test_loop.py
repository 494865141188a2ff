import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from stylecap.batching import shuffled_batches
from stylecap.errors import StylecapError
from stylecap.train import checkpoint as checkpoints
from stylecap.train.loop import train
from stylecap.train.step import split_batch
from stylecap.train.task import Epoch, Task, Validation
from tests import toy

SETTINGS = toy.params(memcap_train={"epochs": 3, "learning_rate": 0.05}).memcap_train


class Line(Task):
    """Fits y = 3x. Its plan depends on its weights, and its steps on dropout."""

    def __init__(self, scores=None, dies_at=None):
        super().__init__()
        torch.manual_seed(0)
        self.line, self.weights = torch.nn.Linear(1, 1), {"error": 1.0, "unwanted": 0.0}
        self.scores, self.dies_at, self.steps, self.validated = scores, dies_at, 0, []

    def plan(self, epoch, rng):
        points = (rng.normal(size=24) + float(self.line.bias)).tolist()
        return Epoch(shuffled_batches(points, 4, rng), {"first": points[0]})

    def forward(self, batch):
        self.steps += 1
        if self.steps == self.dies_at:
            raise KeyboardInterrupt
        x = torch.nn.functional.dropout(torch.tensor(batch)[:, None], 0.2)
        error = (self.line(x) - 3 * x).square().mean()
        return {"error": error, "unwanted": -100 * error, "only_logged": -100 * error}

    def validate(self):
        self.validated.append(float(self.line.weight))
        score = self.scores.pop(0) if self.scores else -abs(self.validated[-1] - 3)
        return Validation(score, {"score": score}, ["a sample"])


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_only_weighted_losses_are_minimised_and_all_are_drawn(tmp_path, caplog):
    caplog.set_level("INFO", "stylecap")
    task = Line()
    train(task, SETTINGS.model_copy(update={"epochs": 30}), toy.run(tmp_path))
    assert task.line.weight.item() == pytest.approx(3, abs=0.1)
    drawn = json.loads((tmp_path / "curves/metrics.json").read_text())
    assert set(drawn["train"]) == {"error", "unwanted", "only_logged", "loss"}
    assert len((tmp_path / "curves/plots/metrics/val/score.tsv").read_text().splitlines()) == 31
    assert "a sample" in caplog.text


@pytest.mark.parametrize(
    ("trained", "scores", "best"), [(False, [1, 5, 2], 1), (True, [9, 1, 5, 2], 0)]
)
def test_the_best_weights_on_validation_are_kept(tmp_path, trained, scores, best):
    task = Line(scores)
    task.starts_trained = trained
    train(task, SETTINGS, toy.run(tmp_path))
    assert task.line.weight.item() == task.validated[best] != task.validated[-1]


def test_no_epochs_leave_the_weights_alone(tmp_path):
    task = Line()
    train(task, SETTINGS.model_copy(update={"epochs": 0}), toy.run(tmp_path))
    assert toy.same_weights(task, Line())


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
@pytest.mark.parametrize("dies_at", [2, 6, 7, 8, 18])
def test_a_killed_run_ends_exactly_as_an_unbroken_one(tmp_path, dies_at, optimizer):
    whole, resumed, settings = Line(), Line(), SETTINGS.model_copy(update={"optimizer": optimizer})
    expected = train(whole, settings, toy.run(tmp_path / "whole"))
    run = toy.run(tmp_path / "killed", seconds=0)
    with pytest.raises(KeyboardInterrupt):
        train(Line(dies_at=dies_at), settings, run)
    assert train(resumed, settings, run).plan_metrics == expected.plan_metrics
    assert resumed.steps == 18 - dies_at + 1
    assert toy.same_weights(whole, resumed)
    assert files(run.curves) == files(tmp_path / "whole/curves")


def test_a_damaged_checkpoint_means_starting_again(tmp_path, caplog):
    run, whole, again = toy.run(tmp_path, seconds=0), Line(), Line()
    train(whole, SETTINGS, run)
    damaged = bytearray(run.checkpoint.read_bytes())
    damaged[damaged.index(whole.line.weight.detach().numpy().tobytes())] ^= 1
    run.checkpoint.write_bytes(damaged)
    train(again, SETTINGS, run)
    assert "damaged" in caplog.text
    assert again.steps == 18
    assert toy.same_weights(whole, again)


def test_another_seed_gives_other_weights(tmp_path):
    one, other = Line(), Line()
    train(one, SETTINGS, toy.run(tmp_path, seed=0))
    train(other, SETTINGS, toy.run(tmp_path, seed=1))
    assert not toy.same_weights(one, other)


def test_a_loss_that_is_not_finite_stops_the_run_and_names_the_setting(tmp_path):
    task, run = Line(), replace(toy.run(tmp_path, seconds=0), name="saco_train")
    task.line.weight.data.fill_(1e30)
    with pytest.raises(
        StylecapError, match=r"`error` became inf at step 1.*saco_train.learning_rate"
    ):
        train(task, SETTINGS, run)
    assert not run.checkpoint.exists()


@pytest.mark.parametrize("rate", [1e6, 1e30])
def test_a_last_step_that_diverges_stops_the_run_though_no_loss_follows(tmp_path, rate):
    task = Line(scores=[0])
    task.plan = lambda *_: Epoch([[1.0, 2.0]])
    settings = SETTINGS.model_copy(update={"epochs": 1, "learning_rate": rate})
    with pytest.raises(StylecapError, match=r"`line.weight` became .* at step 1, so no model was"):
        train(task, settings, toy.run(tmp_path))


@given(st.integers(1, 300), st.integers(1, 9), st.none() | st.integers(1, 40))
def test_a_divided_batch_holds_each_example_once(examples, processes, most):
    parts = [range(examples)[span] for span in split_batch(examples, processes, most)]
    assert [example for part in parts for example in part] == list(range(examples))
    assert 1 <= min(map(len, parts)) >= max(map(len, parts)) - 1
    assert max(map(len, parts)) <= (most or examples)
    assert len(parts) % processes == 0 or len(parts) == examples


def test_float16_skips_the_steps_that_overflow_and_still_learns(tmp_path):
    task, run = Line(), toy.run(tmp_path, seconds=0, dtype=torch.float16)
    progress = train(task, SETTINGS.model_copy(update={"epochs": 30}), run)
    assert progress.scaler["scale"] < 65536
    assert task.line.weight.item() == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize("where", ["the GPU", "this machine"])
def test_running_out_of_memory_names_the_setting_to_lower(tmp_path, monkeypatch, where):
    def greedy(*_):
        if where == "the GPU":
            raise torch.OutOfMemoryError("CUDA out of memory")
        torch.empty(2**60, dtype=torch.uint8)

    monkeypatch.setattr(Line, "forward", greedy)
    with pytest.raises(
        StylecapError, match=f"{where} ran out of memory: lower `toy.micro_batch` from 24"
    ):
        train(Line(), SETTINGS, toy.run(tmp_path))


def test_a_large_checkpoint_is_written_less_often(tmp_path, monkeypatch):
    def saves(most_bytes):
        task, steps = Line(), []  # each of its 18 steps takes a minute
        monkeypatch.setattr(checkpoints, "time", SimpleNamespace(monotonic=lambda: 60 * task.steps))
        monkeypatch.setattr(checkpoints, "CHECKPOINT_BYTES", most_bytes)

        def save(path, *_):
            steps.append(task.steps)
            path.write_bytes(bytes(1000))

        monkeypatch.setattr(checkpoints, "save_checkpoint", save)
        train(
            task,
            SETTINGS,
            replace(
                toy.run(tmp_path), checkpoint=tmp_path / str(most_bytes), checkpoint_seconds=60
            ),
        )
        return steps

    assert saves(5000) == list(range(1, 19))
    assert saves(100) == [1, 11]
