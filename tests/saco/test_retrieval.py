import sys
from collections import Counter
from itertools import product

import faiss
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from stylecap.errors import InputError, StylecapError
from stylecap.saco import retrieval as search
from stylecap.saco.index import build_object_index, load_object_index, training_triplets
from stylecap.saco.mining import NONE, Miner
from stylecap.saco.mining_log import mining_statistics
from stylecap.saco.retrieval import Searcher, TripletIndex, trade_off
from stylecap.store.vector_index import connect
from tests import toy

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


@pytest.mark.parametrize(
    ("epoch", "positives", "negatives"),
    list(product([0, 1, 9], ["any_style", "same_style"], ["hard", "sampled"])),
)
def test_examples_obey_the_papers_rules(epoch, positives, negatives):
    world = World()
    miner, literal = (
        world.miner(epoch, positives=positives, negatives=negatives),
        world.literal(epoch),
    )
    batch, short = world.rows[:60], 0
    examples = miner.pick(batch, batch)
    assert examples.anchors.tolist() == [row for row in batch if epoch or world.objects[row]]
    assert examples.negatives.shape[1] == 8
    for anchor, positive, found in zip(*examples, strict=True):
        p, other = literal[anchor], world.photos != world.photos[anchor]
        among = (
            other & (world.styles == world.styles[anchor]) if positives == "same_style" else other
        )
        assert among[positive]
        assert p[positive] >= np.sort(p[among])[-10] - 3e-4
        assert other[found].all()
        assert len({positive, *found}) == 9
        threshold = max(0.1, p[other].max() - 0.8**epoch)
        eligible = other & (p < threshold)
        eligible[[*miner.top[anchor], *miner.choices[anchor]]] = False
        assert eligible[found].all()
        assert p[found].max() <= np.sort(p[other])[-10] + 3e-4
        if negatives == "hard":
            assert p[found[0]] == pytest.approx(p[eligible].max(), abs=3e-4)
            assert set(found[1:]) <= set(batch)
        short += (p[found] >= threshold).sum()
    statistics = mining_statistics(miner, [examples], len(batch))
    assert (statistics["anchors"], statistics["ineligible"]) == (len(examples.anchors), short)
    assert statistics["skipped"] == 60 - len(examples.anchors)
    assert statistics["p_positive"] == pytest.approx(
        literal[examples.anchors, examples.positives].mean(), abs=1e-3
    )


def false_negatives(world, examples):
    return np.array(
        [
            [(world.styles[n], world.objects[n]) == (world.styles[a], world.objects[a]) for n in ns]
            if world.objects[a]
            else [False] * len(ns)
            for a, ns in zip(examples.anchors, examples.negatives, strict=True)
        ]
    )


def test_hard_and_easy_negatives_are_summed_up_apart_and_false_ones_can_be_dropped():
    world = World(photos=100, names=NAMES[:3])
    miner = world.miner(20)
    examples = miner.pick(world.rows, world.rows)
    p = np.take_along_axis(world.literal(20)[examples.anchors], examples.negatives, axis=1)
    hard, false = np.arange(8) == p.argmax(axis=1)[:, None], false_negatives(world, examples)
    expected = {"p_hard": p[hard], "p_easy": p[~hard]}
    expected |= {"false_hard": false[hard], "false_easy": false[~hard]}
    found = {name: mining_statistics(miner, [examples], 300)[name] for name in expected}
    assert found == pytest.approx({name: each.mean() for name, each in expected.items()}, abs=1e-3)
    assert found["false_hard"] > 0 < found["false_easy"]
    dropping = world.miner(20, drop_false_negatives=True)
    assert not false_negatives(world, dropping.pick(world.rows, world.rows)).any()


def test_a_style_negative_is_the_anchors_photo_in_another_style_from_the_batch_if_it_can_be():
    world = World()
    world.styles[-3:] = 0  # so the last photo has no other style
    batch = np.concatenate([world.rows[:60][world.styles[:60] < 2], world.rows[60::3]])
    miner = world.miner(1, style_negatives=True)
    examples = miner.pick(batch, batch)
    *anchors, _ = examples.anchors
    *added, none = examples.negatives[:, 8]
    assert (world.photos[added] == world.photos[anchors]).all()
    assert (world.styles[added] != world.styles[anchors]).all()
    assert set(added[:40]) <= set(batch)
    assert (none, mining_statistics(miner, [examples], 60)["style_negatives"]) == (-1, 59)


def test_a_hard_negative_comes_from_a_pool_when_the_search_stops_short():
    world = World(photos=300)
    miner, literal = world.miner(0, positives="any_style"), world.literal(0)
    examples = miner.pick(world.rows[:60], world.rows[:60])
    assert mining_statistics(miner, [examples], 60)["hard_from_search"] < len(examples.anchors) / 2
    assert (literal[examples.anchors, examples.negatives[:, 0]] < 0.1).all()


def test_sampled_negatives_are_spread_evenly_over_the_eligible():
    world = World(photos=14)
    miner = world.miner(0, negatives="sampled", positives="any_style", negative_count=1)
    drawn = Counter(miner.pick(np.full(3000, 3), world.rows).negatives.ravel().tolist())
    assert set(drawn) == set(np.flatnonzero(world.literal(0)[3] < 0.1)) - set(miner.top[3])
    assert chisquare(list(drawn.values())).pvalue > 0.01


def test_when_none_is_eligible_the_lowest_are_taken_and_counted():
    world = World()
    world.objects = [frozenset("a")] * 120
    world.index = TripletIndex.of_objects(world.objects, NAMES, world.rng).with_embeddings(
        world.r, world.h
    )
    miner = world.miner(1, negatives="sampled", positives="any_style")
    examples = miner.pick(world.rows[:1], world.rows)
    (found,) = examples.negatives
    assert set(found) == set(3 + world.literal(1)[0, 3:].argsort()[:8])
    assert mining_statistics(miner, [examples], 1)["ineligible"] == 8


def test_too_few_triplets_leave_gaps_and_no_wrong_rows():
    world = World(photos=3)
    examples = world.miner(1).pick(world.rows, world.rows)
    assert (world.photos[examples.positives] != world.photos[examples.anchors]).all()
    assert (examples.negatives == NONE).all()  # all six candidates are in the top 10


def test_the_index_file_holds_training_triplets_only(toy_data, tmp_path):
    out, rows = tmp_path / "objects.faiss", tmp_path / "rows.json"
    build_object_index(toy_data.captions, toy_data.objects, toy.params().index, out, rows)
    assert faiss.read_index(str(out)).ntotal == 24 * 4
    triplets = training_triplets(toy_data.captions)
    index = load_object_index(out, rows, triplets)
    assert index.vectors[:, : index.classes].sum(axis=1).tolist() == [0] * 4 + [2] * 92
    with pytest.raises(InputError, match="other captions"):
        load_object_index(out, rows, triplets[1:])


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
