"""The studies' intervals and verdicts, and their data set of 24 styles."""

import csv

import numpy as np
import pytest
from scipy import stats

from benchmarks.claims import personalities
from benchmarks.claims.intervals import difference
from benchmarks.claims.runs import with_settings
from benchmarks.claims.studies import read_studies
from benchmarks.claims.tables import verdict
from stylecap.eval.statistics import averaged
from stylecap.store.params import load_params
from stylecap.ui.cli.overlay import ParamsFile, read_presets
from tests.toy import ROOT


def runs(scores):
    return [{"cider": averaged(own)} for own in scores]


@pytest.mark.parametrize("varies", ["photos", "seeds"])
def test_with_one_source_of_chance_the_interval_is_the_paired_t_tests(varies):
    ours, theirs = np.random.default_rng(0).normal(size=(2, 5))
    layout = (lambda x: x[None]) if varies == "photos" else (lambda x: x[:, None] + np.zeros(9))
    found = difference(runs(layout(ours)), runs(layout(theirs)), "cider")
    expected = stats.ttest_rel(100 * ours, 100 * theirs).confidence_interval()
    assert found["interval"] == pytest.approx(list(expected))


def test_with_both_sources_the_interval_covers_the_truth_often_enough():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(300):
        gains = 0.1 * rng.normal(size=(3, 1)) + rng.normal(size=100) + rng.normal(size=(3, 100))
        low, high = difference(runs(gains), runs(0 * gains), "cider")["interval"]
        covered += low < 0 < high
    assert 0.93 < covered / 300 < 1


@pytest.mark.parametrize(
    ("low", "high", "claimed", "expected"),
    [
        (0.1, 1, 2, "**holds**"),
        (-3, -1, -8, "**holds**"),
        (-3, -1, 2, "**fails**: the opposite holds"),
        (-1, 1, 2, "**fails**"),
        (-1, 1, -2, "**fails**"),
        (-1, 3, 2, "not shown"),
        (-1, 1, None, "not shown"),
    ],
)
def test_a_claim_fails_when_its_interval_rules_out_the_papers_gain(low, high, claimed, expected):
    assert verdict(low, high, claimed) == expected


@pytest.mark.parametrize("name", read_studies())
def test_each_arm_has_settings_of_its_own_that_the_bench_size_accepts(name, tmp_path):
    study, file, path = read_studies()[name], ParamsFile(ROOT / "params.yaml"), tmp_path / "start"
    file.overlay(read_presets(["bench"])[0])
    path.write_text(file.text())
    path.write_text(with_settings(path, study.settings))
    distinct = set()
    for key, arm in study.arms.items():
        (tmp_path / key).write_text(with_settings(tmp_path / (arm.after or "start"), arm.settings))
        params = load_params(tmp_path / key)
        distinct.add((params.model_dump_json(), arm.method, arm.averaged_memory))
    assert len(distinct) == len(study.arms)


def test_each_personality_speaks_of_its_own_part_of_the_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(personalities, "SPLITS", {"train": (3, 24)})
    personalities.draw(tmp_path)
    with (tmp_path / "captions.csv").open() as file:
        rows = list(csv.DictReader(file))
    for photo in {row["image"] for row in rows}:
        said = {row["style"]: row["caption"].split() for row in rows if row["image"] == photo}
        assert len(said) == 24
        by_kind = [said[f"eager {kind}"][-2:] for kind in personalities.KINDS]
        assert by_kind[0][1] in ("bicycle", "car")
        assert len({colour for colour, _ in by_kind}) == 3
        assert sorted(by_kind) == sorted(said[f"eager {side}"][-2:] for side in personalities.SIDES)
