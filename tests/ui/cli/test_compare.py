import csv
import json
import shutil
import statistics

import pytest
from scipy import stats
from typer.testing import CliRunner

from stylecap.errors import StylecapError
from stylecap.eval.compare import EvaluatedRun, differing_settings
from stylecap.ui.cli import summary
from stylecap.ui.cli.main import app
from stylecap.ui.cli.overlay import ParamsFile
from tests.eval.stand_ins import WordJudge, evaluate, manifest, write
from tests.toy import ROOT

PHOTOS = 10
STYLES = ("fond", "glum_50%")


def captions(reference="so fond"):
    tested = [(f"{n + 1}.jpg", s, reference, "test") for n in range(PHOTOS) for s in STYLES]
    return manifest(*tested, *((None, style, "a dog", "train") for style in ("factual", *STYLES)))


def run(folder, fond, styles=STYLES, reference="so fond", metrics=("cls",), judge=None):
    """An evaluation in which `fond` of the photos' captions are in that style."""
    for style in styles:
        write(folder / "captions", style, *["fond"] * fond, *["a dog"] * (PHOTOS - fond))
    evaluate(folder / "captions", captions(reference), *metrics, judge=judge).save(folder)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for fond in (1, 2, 4, 7, 9):
        run(folder / str(fond), fond)
    return folder


@pytest.fixture
def compare(runs, monkeypatch):
    monkeypatch.chdir(runs)
    return lambda line: CliRunner().invoke(app, f"compare {line}", catch_exceptions=False).stdout


def test_two_runs_get_a_paired_test(compare, runs):
    first, second = json.loads(compare("1 7 --style fond --metrics cls --json"))
    details = json.loads((runs / "7/details.json").read_text())["styles"]["fond"]
    assert (first["value"], first["difference"], first["p"]) == (10, None, None)
    assert (second["value"], second["difference"], second["test"]) == (70, 60, "paired")
    assert [second["low"], second["high"]] == details["intervals"]["cls"]
    assert second["p"] == pytest.approx(stats.binomtest(6, 6).pvalue, abs=0.005)  # a sign test
    assert [second["difference_low"], second["difference_high"]] == pytest.approx(
        [10 * count for count in stats.binom(PHOTOS, 0.6).interval(0.95)]
    )


def test_groups_of_seeds_get_a_mean_a_deviation_and_welchs_test(compare):
    low, high, lone = json.loads(compare("low=1,2,4 7,9 9 --style fond --metrics cls --json"))
    expected = stats.ttest_ind([70, 90], [10, 20, 40], equal_var=False)
    assert (low["name"], low["runs"], low["low"], high["test"]) == ("low", 3, None, "welch")
    assert [low["value"], low["deviation"]] == pytest.approx(
        [70 / 3, statistics.stdev([10, 20, 40])]
    )
    assert [high[key] for key in ("p", "difference_low", "difference_high")] == pytest.approx(
        [expected.pvalue, *expected.confidence_interval()]
    )
    assert (lone["difference"], lone["p"]) == (pytest.approx(90 - 70 / 3), None)


def test_text_csv_and_latex_say_what_the_json_does(compare):
    line = "a=1 b_2=9 --style fond --style glum_50% --metrics cls,distinct,spice"
    cells = json.loads(compare(f"{line} --json"))
    table = list(csv.DictReader(compare(f"{line} --csv").splitlines()))
    assert [list(row) for row in table] == [list(cell)[:-1] for cell in cells]  # but `settings`
    assert [row["value"] for row in table[:6]] == ["10", "20", "", "90", "20", ""]

    text = compare(line)
    assert "cls          90.00 [70.00, 100.00]   +80.00 [+50.00, +100.00] p=0.0" in text
    assert "spice      unavailable: it was not in `evaluate.metrics`" in text
    latex = compare(f"{line} --latex").splitlines()
    assert r"\begin{tabular}{llrrr}" in latex
    assert r"fond & b\_2 & $90.0_{[70.0, 100.0]}^{*}$ & $20.0$ & -- \\" in latex
    assert r"glum\_50\% & b\_2 & $0.0_{[0.0, 0.0]}$ & $20.0$ & -- \\" in latex
    assert r"$15.0_{\pm 7.1}$" in compare("1,2 --style fond --latex")
    assert r"& {[}a]\textless{}\{\textbackslash{} &" in compare(r"'[a]<{\=1' --latex")


def test_two_runs_with_the_same_scores_are_remarked_on(compare, runs, tmp_path, caplog):
    compare(f"1 {shutil.copytree(runs / '1', tmp_path / 'copy')}")
    assert "have the very same scores" in caplog.text


def test_other_test_sets_are_refused_and_other_judges_remarked_on(compare, tmp_path, caplog):
    run(tmp_path / "edited", 1, reference="too fond")
    with pytest.raises(StylecapError, match="not scored on the same test set"):
        compare(f"1 2,{tmp_path}/edited")
    run(tmp_path / "single", 1, styles=["fond"])
    with pytest.raises(StylecapError, match=r"20 `test` captions and 10.*--style"):
        compare(f"1 {tmp_path}/single")
    assert "p=1.000" in compare(f"1 {tmp_path}/single --style fond")
    assert caplog.messages == []

    judge = WordJudge("factual", *STYLES)
    judge.log_odds = lambda text: -WordJudge.log_odds(judge, text)
    run(tmp_path / "judged", 1, judge=lambda: judge)
    compare(f"1 {tmp_path}/judged --style fond")
    assert "their judges differ" in caplog.text


def test_the_settings_that_differ_are_listed(compare, runs, tmp_path, caplog):
    changes = {"1": {}, "2": {"alpha": 0.125}, "4": {"losses": {"mine": 0.1}}}
    for name, saco in changes.items():
        params = ParamsFile(ROOT / "params.yaml")
        params.overlay({"saco": {"alpha": 0.5} | saco})
        (shutil.copytree(runs / name, tmp_path / name) / "params.yaml").write_text(params.text())
    line = f"a={tmp_path}/1 b={tmp_path}/2,{tmp_path}/4 7"
    assert [" ".join(text.split()) for text in compare(line).splitlines()[1:5]] == [
        "saco.alpha a: 0.5 b: 0.125, 0.5",
        "saco.losses.mine a: unset b: unset, 0.1",
        "The settings of 7 are not known.",
        "",
    ]
    assert "b differ in more than their seed: saco.alpha, saco.losses.mine" in caplog.text
    first = json.loads(compare(f"{line} --json"))[0]
    assert first["settings"] == {f"{tmp_path}/1": {"saco.alpha": 0.5}}


def test_a_setting_that_no_stage_of_the_runs_read_is_not_listed():
    sections = frozenset({"saco", "generate.split"})
    keys = ("saco.alpha", "saco_train.epochs", "generate.split", "generate.memcap.beam_size")
    both = {
        str(n): EvaluatedRun(None, settings=dict.fromkeys(keys, n), sections=sections)
        for n in (1, 2)
    }
    assert list(differing_settings(both)) == ["saco.alpha", "generate.split"]


def test_captions_that_were_edited_after_scoring_are_refused(compare, runs, tmp_path, caplog):
    write(shutil.copytree(runs / "2", tmp_path / "2") / "captions", "fond", *["fond"] * PHOTOS)
    with pytest.raises(StylecapError, match="stale: the `fond` captions have changed"):
        compare(f"1 {tmp_path}/2")
    assert "20.00" in compare(f"1 {tmp_path}/2 --style fond --metrics cls --allow-stale")
    assert "are stale" in caplog.text


def test_by_photo_shows_what_gained_and_lost_with_both_captions(compare, tmp_path):
    for name, start in (("a", ["fond", "a dog", "x"]), ("b", ["a cat\x1b", "so fond", "fond"])):
        write(tmp_path / name, "fond", *start, *["a dog"] * (PHOTOS - 3))
        evaluate(tmp_path / name, captions(), "cls", "ppl").save(tmp_path / name)
    line = f"a={tmp_path}/a b={tmp_path}/b --by-photo"
    rows = json.loads(compare(f"{line} --json"))
    assert [row["gain"] for row in rows] == [100, 100, *[0] * 7, -100]
    assert list(rows[-1].values()) == ["1.jpg", "fond", "cls", 100, 0, -100, "fond", "a cat\x1b"]
    assert compare(f"{line} --top 1").splitlines() == [
        "cls of b against a: 2 captions are better, 1 are worse and 7 score the same",
        *("", "Gained most", "  2.jpg, fond: +100.0"),
        *("    a     0.0  a dog", "    b   100.0  so fond"),
        *("", "Lost most", "  1.jpg, fond: -100.0"),
        *("    a   100.0  fond", r"    b     0.0  a cat\x1b"),
    ]
    table = csv.DictReader(compare(f"{line} --top 1 --csv").splitlines())
    assert [row["photo"] for row in table] == ["2.jpg", "1.jpg"]
    best, *_ = json.loads(compare(f"{line} --metrics oov --json"))  # where less is better
    assert (best["photo"], best["first"], best["second"]) == ("1.jpg", 100, 50)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2 --style sad", "1 has no style `sad`; it has: fond, glum_50%, all"),
        ("1 2 --metrics bleu", "`bleu` is not among bleu1"),
        ("1 2 --csv --latex", "choose one"),
        ("1 2 4 --by-photo", "two single runs"),
        ("1,2 4 --by-photo", "two single runs"),
        ("1 2 --by-photo --metrics distinct", "`distinct` is not among"),
        ("1 2 --by-photo --metrics cider", "1 and 2 do not both have cider"),
        ("1 2 --top 3", "only --by-photo"),
        ("1 1", "the same name"),
        ("1,1", "expected different runs"),
        ("1/captions", "it has no metrics.json"),
        ("1 ~no-such-user/x", "is neither a folder, nor"),
        ("1 nowhere", "`nowhere` is neither a folder, nor"),
    ],
)
def test_mistakes_are_named(compare, line, message):
    with pytest.raises(StylecapError, match=message):
        compare(line)


def test_the_closing_summary_fits_80_columns(tmp_path, monkeypatch, capsys):
    shutil.copy(ROOT / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)
    run(tmp_path / "reports/saco", 3, metrics=["bleu", "rouge_l", "cider", "cls", "ppl"])
    path = tmp_path / "reports/saco/metrics.json"
    widest = {"own_style": 100, "sense": "unavailable: no model", "relevance": 100, "cider": 1000}
    widest |= {"spice": "unavailable: no Java 8"}
    scores = {style: row | widest for style, row in json.loads(path.read_text()).items()}
    path.write_text(json.dumps(scores))
    shutil.copytree(path.parent, tmp_path / "reports/memcap")
    summary.main()
    shown = capsys.readouterr().out.partition("Where things are")[0]
    assert max(map(len, shown.splitlines())) <= 80
    assert "…" not in shown
    assert "spice unavailable: no Java 8" in shown
    model, _, human = (line.split() for line in shown.splitlines() if line.startswith(" fond"))
    assert (model[1:7], human[1]) == (["100.0", "n/a", "100.0", "1000.0", "0.0", "30.0"], "100.0")
