import html
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest, ttest_ind
from typer.testing import CliRunner

from stylecap.eval.results import Evaluation
from stylecap.eval.statistics import CaptionStatistics, averaged, intervals
from stylecap.store.manifest import (
    Caption,
    Photo,
    Request,
    read_captions,
    read_photos,
    write_results,
)
from stylecap.ui.cli.main import app
from stylecap.ui.cli.overlay import ParamsFile
from stylecap.ui.report import drawing
from stylecap.ui.report.columns import tuned_against
from stylecap.ui.report.page import write_report
from stylecap.ui.report.parts import describe_model, read_parts, write_part
from stylecap.ui.report.scores import System, confusions, score_tables
from stylecap.ui.report.verdict import verdict
from tests import toy
from tests.released.opening import HERE

PHOTOS = [f"{n:02}.jpg" for n in range(20)]
STYLE = "romantic"
RANKING = {"samples": 4, "temperature": 1.0, "style": 0.0, "variety": 0.5, "fluency": 1.0}


def evaluation(test_set="one", human=90.0, distinct=100.0, endings=10.0, **wins):
    """In which the first so many photos win each metric, and the others lose it."""
    won = {metric: averaged(np.arange(len(PHOTOS)) < count) for metric, count in wins.items()}
    tally = CaptionStatistics(PHOTOS, won)
    scores = tally.scores() | {"distinct": distinct, "endings": endings, "photos": len(PHOTOS)}
    judges = {"cls_bert": {"confusion": {STYLE: 74.0, "gloomy": 26.0}}}
    details = {"test_set": test_set, "intervals": intervals(tally), "judges": judges}
    details["human"] = {"own_style": human, "distinct": 100.0}
    styles = STYLE, "all"
    return Evaluation("test", *(dict.fromkeys(styles, each) for each in (scores, details, tally)))


def system(name, tuned=(), **figures):
    return System(name, {name: evaluation(**figures)}, dict.fromkeys(tuned, "it is rewarded"))


def text_of(page):
    body = re.sub(r"(?s)<style>.*</style>|<[^>]+>", " ", page)
    return " ".join(html.unescape(body).split())


def report(folder, source="demo", text="a dog", tuned=(), **models):
    """Through the parts' files, as the stages do."""
    photos = [Photo(name, name, "", "test", source) for name in PHOTOS]
    captions = [Caption(name, name, STYLE, text, "test", source) for name in PHOTOS]
    written = {name: {STYLE: text} for name in PHOTOS}
    for name, run in models.items():
        write_part(folder / f"{name}.json", describe_model(name, run, written, {}))
    parts = read_parts(folder, list(models))
    parts[0]["tuned"] = dict.fromkeys(tuned, "it is rewarded")
    write_report(folder / "index.html", parts, photos, captions, folder)
    return (folder / "index.html").read_text(encoding="utf-8")


def test_the_page_opens_with_who_is_better_at_what_and_what_could_be_chance(tmp_path):
    one = evaluation(own_style=8, cls=20, sense=12, cider=19)
    other = evaluation(own_style=16, cls=10, sense=10, cider=2)
    page = text_of(report(tmp_path, tuned=["cider"], One=one, Other=other))
    opening = page[: page.index("Scores, all styles pooled")]
    assert (
        "Other is better at own style. The lead of One in sense could be chance. "
        "One is ahead in CIDEr, but was tuned against that."
    ) in opening
    assert "cls" not in opening
    first, second = map(float, re.findall(r"p = ([\d.]+)\)", opening))  # a sign test gives each
    assert (first, second) == pytest.approx([binomtest(n, n).pvalue for n in (8, 2)], rel=0.3)
    assert "95.0 †" in page
    assert "asked for gloomy romantic romantic 26 74" in page


def test_a_lead_over_only_one_of_two_rivals_is_no_verdict():
    systems = [system(name, own_style=wins) for name, wins in {"a": 2, "b": 18, "c": 17}.items()]
    assert verdict(systems, "all").summary == ["The lead of b in own style could be chance."]


@pytest.mark.parametrize(
    ("other", "summary"),
    [
        ({"test_set": "another"}, "The differences in own style were not tested."),
        ({"human": 50.0}, "Their judges differ, so own style cannot be compared."),
    ],
)
def test_runs_that_cannot_be_compared_have_no_winner(other, summary):
    systems = [system("a", own_style=2), system("b", own_style=18, **other)]
    found = verdict(systems, "all")
    assert found.summary == [summary]
    assert "chance" not in " ".join(found.findings[0].sentences)
    assert not any(
        row.figures["own_style"].best for row in score_tables(systems, "all", "")[0].rows
    )


def test_one_model_is_set_against_the_references_and_a_repetitive_one_is_called_so():
    below, repetitive = verdict([system("a", own_style=8, distinct=14.0)], "all").summary
    assert below == "a is below the references in own style."
    assert repetitive.endswith("few are distinct: 14% for a.")


def test_the_best_value_of_a_column_follows_its_direction():
    systems = [system("a", distinct=90.0, endings=100.0), system("b", distinct=60.0, endings=35.0)]
    (table,) = (t for t in score_tables(systems, "all", "") if "endings" in t.keys)
    best = {key: row.name for row in table.rows for key, cell in row.figures.items() if cell.best}
    assert best == {"distinct": "a", "endings": "b"}


def test_with_many_styles_the_most_confused_are_listed():
    details = {
        f"s{n}": {"judges": {"cls": {"confusion": {f"s{n}": 99.0 - n, "s0x": n + 1.0}}}}
        for n in range(30)
    }
    run = replace(evaluation(), scores=dict.fromkeys(details), details=details)
    (found,) = confusions([System("a", {"a": run})], "")
    assert (found.styles, list(found.rows)) == (None, [f"s{n}" for n in range(29, 19, -1)])


@pytest.mark.parametrize("source", ["demo", "own", "senticap", "flickrstyle"])
def test_the_papers_stand_only_beside_their_own_data_and_styles(tmp_path, source):
    page = text_of(report(tmp_path, source, One=evaluation(cider=5)))
    assert ("SACO's Table 2 55.8" in page) == ("Table 2" in page) == (source == "flickrstyle")
    assert ("generated references" in page) == (source == "demo")
    assert "human" not in page


def test_control_and_direction_characters_are_spelt_out(tmp_path):
    page = report(tmp_path, text="a \u202egod\x1b[2J \u2067<b>", One=evaluation(cider=5))
    assert r"a \u202egod\x1b[2J \u2067&lt;b&gt;" in page
    assert not re.search("[\u202e\u2067\x1b]", page)


def test_a_part_of_the_first_release_still_makes_a_page(tmp_path):
    parts, data = read_parts(HERE / "1/reports/parts", ["saco"]), HERE / "1/data/prepared"
    manifest = read_photos(data / "images.jsonl"), read_captions(data / "captions.jsonl")
    write_report(tmp_path / "index.html", parts, *manifest, tmp_path)
    cider = parts[0]["scores"]["all"]["cider"]
    assert f"SACO has {cider:.1f}" in text_of((tmp_path / "index.html").read_text("utf-8"))


@pytest.mark.parametrize(
    ("model", "changes", "tuned"),
    [
        ("saco", {}, {"cider"}),
        ("saco", {"saco_finetune": {"epochs": 0}}, set()),
        ("saco", {"saco_finetune": {"style_reward": 1.0}}, {"cider", "cls"}),
        ("saco", {"saco_finetune": {"epochs": 0, "style_reward": 1.0}}, set()),
        (
            "saco",
            {"saco": {"ranking": RANKING}, "saco_finetune": {"epochs": 0}},
            {"cider", "endings"},
        ),
        ("saco", {"saco": {"selection": {"style": 1.0}}}, {"cider", "cls"}),
        ("showtell", {"saco_finetune": {"epochs": 0}}, {"cider"}),
        ("showtell", {"features": {"backend": "siglip"}}, {"cider", "relevance"}),
        ("memcap", {}, {"cider", "cls", "ppl"}),
        ("memcap", {"memcap_finetune": {"rewards": {"cider": 1, "cls": 0, "ppl": 0}}}, {"cider"}),
        ("memcap", {"memcap": {"writer": {"model": "any"}}}, {"repeats", "sense"}),
    ],
)
def test_a_score_is_marked_when_training_or_choosing_consults_it(model, changes, tuned):
    settings = toy.params().model_dump()
    for name, values in changes.items():
        (settings["generate"] if name == "saco" else settings)[name].update(values)
    assert set(tuned_against(model, settings)) == tuned


def test_compare_writes_a_page_of_settings_intervals_and_changed_photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, alpha, wins in (("full", 0.5, 4), ("lower", 0.3, 14)):
        evaluation(cider=wins).save(folder := tmp_path / name)
        requests = [Request(photo, STYLE) for photo in PHOTOS]
        write_results(folder / "captions", requests, [f"{name} of {photo}" for photo in PHOTOS])
        params = ParamsFile(toy.ROOT / "params.yaml")
        params.overlay({"saco": {"alpha": alpha}, "methods": {"memcap": []}})
        (folder / "params.yaml").write_text(params.text())
    CliRunner().invoke(app, "compare full lower --html page.html --top 2", catch_exceptions=False)
    page = text_of((tmp_path / "page.html").read_text(encoding="utf-8"))
    low, high = evaluation(cider=14).details["all"]["intervals"]["cider"]
    assert "lower is ahead in CIDEr, but was tuned against that." in page
    assert "full lower saco.alpha 0.5 0.3 Scores" in page
    assert f"lower 70.0 † {low:.1f}\N{EN DASH}{high:.1f}" in page
    assert "lower gained on 10 of 20 captions" in page
    assert "full : 0.0 full of 04.jpg lower : 100.0 lower of 04.jpg" in page
    assert page.count("lower of") == 2


def test_each_arc_of_a_tree_leads_from_a_head_to_its_word_outside_the_arcs_that_it_spans():
    heads = {"a": 3, "red": 3, "car": 4, "stands": 0, "on": 6, "grass": 4}
    about = {"style": False, "relation": "dep", "upos": "X"}
    drawn = drawing.tree([about | {"word": word, "head": head} for word, head in heads.items()])

    def word_at(y):
        return min(drawn["boxes"], key=lambda box: abs(box["y"] - y))["text"]

    arcs = [list(map(int, re.findall(r"-?\d+", link["path"]))) for link in drawn["links"]]
    turns = {(word_at(start), word_at(end)): turn for _, start, turn, end, *_ in arcs}
    assert set(turns) == {(list(heads)[head - 1], word) for word, head in heads.items() if head}
    assert 0 <= turns["car", "a"] < turns["car", "red"]
    assert 0 <= turns["stands", "grass"] < turns["grass", "on"]


def test_groups_of_seeds_are_judged_by_the_spread_between_their_runs():
    def group(name, *wins):
        return System(name, {f"{name}{n}": evaluation(own_style=n) for n in wins})

    found = verdict([group("a", 2, 3, 4), group("b", 5, 12, 19)], "all")
    p = ttest_ind([2, 3, 4], [5, 12, 19], equal_var=False).pvalue
    assert found.summary == ["The lead of b in own style could be chance."]
    assert f"a has 15.0 (± 5.0), and the gap could be chance (p = {p:.2g})." in (
        found.findings[0].sentences
    )
