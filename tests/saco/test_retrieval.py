"""The search against Eq. 11-14, computed one pair of triplets at a time."""

import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stylecap.errors import InputError, StylecapError
from stylecap.saco import retrieval as search
from stylecap.saco.mining import Miner
from stylecap.saco.retrieval import Searcher, TripletIndex, trade_off, weights_in
from stylecap.store.vector_index import connect
from tests import toy
from tests.saco.test_equations import make_task, plan

NAMES = list("abcdefgh")


class World:
    """Three triplets a photo, and Eq. 11-14 for each pair of them, written out."""

    def __init__(self, photos=40, seed=0, names=NAMES):
        self.rng = rng = np.random.default_rng(seed)
        found = [frozenset(rng.choice(names, n % 4, replace=False)) for n in range(photos)]
        self.rows = np.arange(3 * photos)
        self.photos, self.styles = self.rows // 3, self.rows % 3
        self.objects = [found[photo] for photo in self.photos]
        self.r, self.h = 5 * rng.normal(size=(2, 3 * photos, 4)).astype(np.float32)
        self.index = TripletIndex.of_objects(self.objects, NAMES, rng).with_embeddings(
            self.r, self.h
        )

    def literal(self, epoch, theta=0.9, phi=0.5):
        def cosines(x):
            return x @ x.T / np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(x, axis=1))

        p_obj = np.array(
            [[len(a & b) / len(a) if a else 0 for b in self.objects] for a in self.objects]
        )
        learnt = phi * cosines(self.r) + (1 - phi) * cosines(self.h)
        return theta**epoch * p_obj + (1 - theta**epoch) * learnt

    def miner(self, epoch, **settings):
        ours = {"neighbours": "objects", "style_negatives": False, "drop_false_negatives": False}
        saco = toy.params(saco=ours | settings).saco
        return Miner(self.index, self.photos, self.styles, self.rows, epoch, saco, self.rng)


@given(st.integers(0, 12), st.floats(0, 1), st.floats(0, 1), st.integers(0, 99))
def test_faiss_gives_the_scores_of_brute_force(epoch, theta, phi, seed):
    world = World(10, seed)
    literal, weights = world.literal(epoch, theta, phi), trade_off(theta, phi, epoch)
    scores, rows = Searcher(world.index, weights, world.rows)(world.rows, 10, world.rng)
    np.testing.assert_allclose(scores, np.take_along_axis(literal, rows, 1), atol=1e-5)
    np.testing.assert_allclose(scores, -np.sort(-literal)[:, :10], atol=3e-4)  # ties may swap
    np.testing.assert_allclose(
        world.index.scores(world.rows, world.rows, weights), literal, atol=1e-5
    )


def test_tied_triplets_are_shared_out_among_queries():
    rng = np.random.default_rng(0)
    index = TripletIndex.of_objects([frozenset("a")] * 500, ["a"], rng)
    _, rows = Searcher(index, trade_off(0.9, 0.5, 0), np.arange(500))(np.arange(500), 10, rng)
    assert len(np.unique(rows)) > 480


@pytest.mark.parametrize("epoch", [0, 1, 9])
def test_large_data_are_searched_approximately_and_nearly_all_of_the_best_are_found(
    monkeypatch, epoch
):
    world, weights = World(photos=500), trade_off(0.9, 0.5, epoch)
    assert Searcher(world.index, weights, world.rows).probes == 0
    monkeypatch.setattr(search, "EXACT_UP_TO", 1000)
    searcher = Searcher(world.index, weights, world.rows)
    scores, rows = searcher(world.rows, 1400, world.rng)
    every = world.index.scores(world.rows, world.rows, weights)
    found = np.take_along_axis(every, rows, 1)
    assert 0 < searcher.probes < 60  # of 97 lists
    assert (found[:, :10] >= np.sort(every)[:, -10:-9] - 1e-6).mean() > 0.95
    short = np.isinf(scores)
    assert short.any()
    assert (rows == world.rows[:, None])[short].all()
    np.testing.assert_allclose(scores[~short], found[~short], atol=1e-5)


def test_in_a_child_process_faiss_mines_the_same_and_meets_no_torch(tmp_path, monkeypatch):
    def mined():
        world = World()
        world.index.save(tmp_path / "index")
        world.index = TripletIndex.load(tmp_path / "index", len(NAMES))
        return world.miner(1, positives="any_style").pick(world.rows, world.rows)

    expected = mined()
    (tmp_path / "torch.py").write_text("raise SystemExit('the child imported torch')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setitem(sys.modules, "stylecap.store.faiss_calls", None)  # not in this process
    np.testing.assert_equal(mined(), expected)
    with pytest.raises(InputError, match="not a whole FAISS index"):
        TripletIndex.load(tmp_path / "torch.py", 1)
    child = connect()
    child._process.kill()
    with pytest.raises(StylecapError, match="the process that runs FAISS ended"):
        child.gpus()


def test_visual_neighbours_look_alike_whatever_their_tags(toy_data):
    task = make_task(toy_data, saco={"neighbours": "visual"}, saco_train={"anchor_share": 1.0})
    task.index.vectors[:, : task.index.classes] = 0
    epoch = plan(task, 0)
    assert (epoch.metrics["skipped"], epoch.metrics["object_weight"]) == (0, 0)
    first = np.arange(0, len(task.requests), 4)  # a row of each photo; those 12 apart are twins
    scores = task.index.scores(first, first, weights_in(0, task.saco))
    assert (np.argsort(-scores)[:, 1] == (np.arange(24) + 12) % 24).all()
