"""SPICE against a stand-in for its jar. CoreNLP is two empty files, so nothing is downloaded."""

import json
import os

import pytest
from pycocoevalcap.spice import spice as wrapper

from stylecap.errors import UnavailableError
from stylecap.eval import coco
from stylecap.eval.content import content_statistics
from stylecap.eval.files import Prediction
from tests.eval.stand_ins import fake_java, unwanted

PAIRS = [("a dog", ["a dog runs", "dog"]), ("two cats sit", ["a cat"])]
# Notes how it was called, and answers in reverse order with a tenth of each caption's words.
JAR = (
    "a = sys.argv; rows = json.load(open(a[a.index('-jar') + 3]));"
    "options = [x for x in a[a.index('-jar'):] if '/' not in x];"
    "json.dump([options, rows], open(a[0] + '.log', 'w'));"
    "json.dump([{'image_id': r['image_id'], 'scores': {'All': {'f': len(r['test'].split()) / 10}}}"
    " for r in rows[::-1]], open(a[a.index('-out') + 1], 'w'))"
)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """SPICE's folder, with CoreNLP. Java 8 is in JAVA_HOME, and a later one on the PATH."""
    folder = tmp_path / "my spice"
    (folder / "lib").mkdir(parents=True)
    for name in ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar"):
        (folder / "lib" / name).touch()
    monkeypatch.setattr(coco, "SPICE_JAR", folder / coco.SPICE_JAR.name)
    fake_java(tmp_path / "8" / "bin", jar=JAR, version="1.8.0_402")
    fake_java(tmp_path / "17", jar="sys.exit('too new')")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "8"))
    monkeypatch.setenv("PATH", str(tmp_path / "17"))
    return folder


def test_the_jar_is_asked_as_pycocoevalcap_asks_it(home, tmp_path, monkeypatch):
    before, log = sorted(home.rglob("*")), tmp_path / "8/bin/fake.py.log"
    items = [
        Prediction(str(n), text, tuple(references)) for n, (text, references) in enumerate(PAIRS)
    ]
    measured = content_statistics({"x": items}, ["spice"], unwanted)["x"]
    ours = json.loads(log.read_text())
    assert measured.statistics["spice"][:, 0].tolist() == [0.2, 0.3]
    assert sorted(home.rglob("*")) == before

    monkeypatch.setattr(wrapper, "get_stanford_models", lambda: None)
    monkeypatch.setattr(wrapper, "__file__", str(home / "spice.py"))
    monkeypatch.setenv("PATH", f"{tmp_path / '8/bin'}{os.pathsep}{os.environ['PATH']}")
    theirs = dict(enumerate(p[1] for p in PAIRS)), dict(enumerate([p[0]] for p in PAIRS))
    expected, _ = wrapper.Spice().compute_score(*theirs)
    assert measured.scores() == {"spice": pytest.approx(100 * expected)}
    options, rows = json.loads(log.read_text())
    options.remove("-cache")  # which needs a library that Arm lacks
    assert ours == [options, rows]


def test_each_unmet_need_is_named(home, monkeypatch):
    (home / "lib/stanford-corenlp-3.6.0-models.jar").unlink()
    with pytest.raises(UnavailableError, match="SPICE needs CoreNLP: see `stylecap doctor`"):
        coco.spice_scores(PAIRS)
    monkeypatch.delenv("JAVA_HOME")
    with pytest.raises(UnavailableError, match="SPICE needs Java 8 and CoreNLP"):
        coco.spice_scores(PAIRS)


@pytest.mark.parametrize(
    ("jar", "reason"),
    [
        ("sys.exit('OutOfMemoryError')", "exit status 1; OutOfMemoryError"),
        ("pass", "did not give every caption a score"),
        (JAR.replace("rows[::-1]", "rows[1:]"), "did not give every caption a score"),
    ],
)
def test_a_failing_spice_is_unavailable(home, tmp_path, jar, reason):
    fake_java(tmp_path / "8" / "bin", jar=jar, version="1.8.0")
    with pytest.raises(UnavailableError, match=reason):
        coco.spice_scores(PAIRS)


def test_a_spice_that_hangs_is_given_up(home, tmp_path, monkeypatch):
    hanging = fake_java(tmp_path / "hanging", jar="time.sleep(600)")
    monkeypatch.setattr(coco, "find_java_8", lambda: hanging)
    monkeypatch.setattr(coco, "TIMEOUT", 0.2)
    monkeypatch.setattr(coco, "SECONDS_A_SENTENCE", 0)
    with pytest.raises(UnavailableError, match="gave no answer"):
        coco.spice_scores(PAIRS)
