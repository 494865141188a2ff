import pytest

from stylecap.errors import StylecapError
from stylecap.ui.cli.sweep import Point, Trial, sweep_points

BASE = {"phi": 0.5, "theta": 0.9, "tau": 0.08, "training.seed": 0, "generate.split": "test"}


def trial(cider, seed=0, split="val", **settings):
    return Trial(BASE | settings | {"training.seed": seed, "generate.split": split}, {"c": cider})


TRIALS = [
    trial(30, phi=0.7),
    trial(10, phi=0.1),
    trial(20, phi=0.1, seed=1),
    trial(20, phi=0.1, seed=1),  # the same run under another name
    trial(40, phi=0.1, theta=0.8),
    trial(99, phi=0.1, tau=0.5),
    trial(77, phi=0.1, split="test", seed=2),
]


def test_a_point_is_the_mean_over_seeds_of_trials_that_differ_in_nothing_else():
    one_line = [Point(None, 0.1, 15, 2), Point(None, 0.7, 30, 1)]
    assert sweep_points(TRIALS, BASE, "phi", None, "c") == ("val", one_line)
    two_lines = [Point(0.8, 0.1, 40, 1), Point(0.9, 0.1, 15, 2), Point(0.9, 0.7, 30, 1)]
    assert sweep_points(TRIALS, BASE, "phi", "theta", "c") == ("val", two_lines)
    assert sweep_points(TRIALS[-1:], BASE, "phi", None, "c") == ("test", [Point(None, 0.1, 77, 1)])


def test_a_key_that_only_one_side_has_is_a_difference_and_can_be_swept():
    plain, own = trial(10), trial(99, **{"losses.mine": 0.1})
    assert sweep_points([plain, own], BASE, "phi", None, "c")[1] == [Point(None, 0.5, 10, 1)]
    with_loss = BASE | {"losses.mine": 0.1}
    assert sweep_points([own, plain], with_loss, "phi", None, "c")[1] == [Point(None, 0.5, 99, 1)]
    _, points = sweep_points([own, plain], BASE, "losses.mine", None, "c")
    assert points == [Point(None, None, 10, 1), Point(None, 0.1, 99, 1)]


def test_trials_of_different_code_are_remarked_on(caplog):
    trials = [trial(n)._replace(name=f"v{n}", sources={"saco": str(n)}) for n in (10, 20)]
    assert sweep_points(trials, BASE, "phi", None, "c")[1] == [Point(None, 0.5, 15, 1)]
    assert "v10 and v20 ran different code: saco" in caplog.text


def test_nothing_to_show_is_an_error():
    with pytest.raises(StylecapError, match=r"no finished experiment differs.*`phi` alone"):
        sweep_points([trial(1, tau=0.5)], BASE, "phi", None, "c")
    with pytest.raises(StylecapError, match="no score `spice`"):
        sweep_points(TRIALS, BASE, "phi", None, "spice")
