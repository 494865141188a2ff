"""Mined examples and their statistics, against the rules of the paper's section 3.5."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from scipy.stats import chisquare

from stylecap.saco.mining import NONE
from stylecap.saco.mining_log import mining_statistics
from stylecap.saco.retrieval import TripletIndex
from tests.saco.test_retrieval import NAMES, World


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
