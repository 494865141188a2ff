"""The committed params, through DVC, as a newcomer runs them. The tests build on one another."""

import json

import dvc.api
import h5py
import numpy as np
import pytest
from ruamel.yaml import YAML

from stylecap.memcap.decompose import read_decompositions
from stylecap.store.manifest import read_photos
from stylecap.text.scene_graph import read_graphs
from stylecap.text.words import join_words
from tests.workspace import Workspace, stages_run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("demo")]

METHODS = ("saco", "memcap")
SACO = [
    "saco_train",
    "saco_finetune",
    "pack_saco",
    "generate_saco",
    "evaluate_saco",
    "report_saco",
    "report",
]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    demo = Workspace(tmp_path_factory.mktemp("demo") / "clone")
    refused = demo.run("dvc exp run -S saco.tau=0", fails=True)
    assert "`saco.tau` is 0" in refused
    assert not (demo.folder / "data/demo").exists()
    demo.run("git checkout params.yaml")
    output = demo.run("dvc repro")
    assert stages_run(output) != []
    assert "warning" not in output.lower(), output
    return demo


def captions_of(demo, method):
    return {
        (row["image_id"], path.stem): row["caption"]
        for path in (demo.folder / "reports" / method / "captions").glob("*.json")
        for row in json.loads(path.read_text())
    }


def share_named(demo, method):
    truth, captions = demo.json("data/demo/things.json"), captions_of(demo, method)
    return np.mean([truth[photo]["thing"] in text for (photo, _), text in captions.items()])


@pytest.mark.parametrize("method", METHODS)
def test_the_demo_learns_to_name_things_and_every_style_is_scored(demo, method):
    assert share_named(demo, method) >= 0.8
    scores = demo.json(f"reports/{method}/metrics.json")
    assert set(scores) >= {"gloomy", "humorous", "romantic", "all"}
    for row in scores.values():
        assert row["photos"] == 60
        assert min(row[name] for name in ("bleu4", "meteor", "rouge_l", "cider")) > 0


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_captions_a_photo_as_the_pipeline_did(demo, method):
    photos = read_photos(demo.folder / "data/prepared/images.jsonl")
    names = [photo.id for photo in photos if photo.split == "test"][:8]
    paths = " ".join(f"data/demo/images/{name}" for name in names)
    command = f"stylecap caption {paths} --style gloomy --model models/{method} --json"
    written = json.loads(demo.run(f"{command} 2>/dev/null"))
    expected = captions_of(demo, method)
    assert [row["caption"] for row in written] == [expected[name, "gloomy"] for name in names]


def test_sacos_styles_are_different_sentences(demo):
    written = captions_of(demo, "saco")
    photos, styles = {photo for photo, _ in written}, ("gloomy", "humorous", "romantic")
    alike = [len({written[photo, style] for style in styles}) < 3 for photo in photos]
    assert sum(alike) < 0.05 * len(photos)


def test_a_second_run_does_nothing_and_the_summary_says_what_comes_next(demo):
    assert stages_run(demo.run("dvc repro")) == []
    assert demo.run("git status --porcelain") == "?? dvc.lock\n"
    summary = demo.run("python -m stylecap.ui.cli.summary")
    assert f"{round(demo.json('reports/memcap/metrics.json')['all']['cider'], 1):g}" in summary
    assert "source .venv/bin/activate" in summary


def test_features_and_their_copy_in_dvcs_cache_are_one_file(demo):
    assert (demo.folder / "data/features/grid.h5").stat().st_nlink == 2


def test_inspect_says_what_a_changed_setting_makes_stale(demo):
    assert {row["state"] for row in demo.inspect("")} == {"current"}
    demo.set(saco={"alpha": 0.3})
    rows = {row["path"]: row for row in demo.inspect("")}
    demo.set(saco={"alpha": 0.05})
    assert {r["stage"].split("@")[0] for r in rows.values() if r["state"] == "stale"} == set(SACO)
    assert rows["models/saco_train"]["why"] == "changed: saco in params.yaml"
    assert rows["reports/index.html"]["why"] == "after report_saco@saco"
    grid = "data/features/grid.h5"
    assert rows["data/features"]["bytes"] == (demo.folder / grid).stat().st_size


def test_inspect_shows_a_sentence_as_the_stages_took_it_apart(demo):
    rows = read_decompositions(demo.folder / "data/decomposed/captions.jsonl")
    row = next(row for row in rows if row.steps)
    view = demo.inspect(f"sentence {row.id}")
    assert view["style_words"] == row.style_words
    assert [s["perplexity"] for s in view["steps"]] == pytest.approx(
        [s.after for s in row.steps], abs=0.06
    )
    graph = read_graphs(demo.folder / "data/graphs/captions.jsonl")[row.id]
    assert view["graph"]["relations"] == graph.named()["relations"]


def test_inspect_shows_a_triplets_neighbours_by_eq_14(demo):
    view = demo.inspect(f"triplet {demo.json('reports/saco_train/examples.json')[0]['anchor']}")
    last, anchor = demo.json("reports/saco_train/mining.json")[-1], view["anchor"]
    assert (view["epoch"], view["weights"]["objects"]) == (last["epoch"], last["object_weight"])
    assert view["threshold"] == pytest.approx(
        max(0.1, view["p_max"] - 0.8 ** last["epoch"]), abs=1e-3
    )
    assert (len(view["positives"]), len(view["negatives"])) == (10, 8)
    for row in view["positives"] + view["negatives"]:
        assert row["photo"] != anchor["photo"]
        assert row["objects"] == pytest.approx(
            len({*row["tags"]} & {*anchor["tags"]}) / len(anchor["tags"]), abs=1e-3
        )
        assert row["p"] == pytest.approx(
            sum(w * row[n] for n, w in view["weights"].items()), abs=1e-3
        )
    assert max(row["p"] for row in view["negatives"]) < view["threshold"]


def test_inspect_shows_the_phrases_of_a_style_in_its_slots(demo):
    slots = demo.inspect("slot gloomy")["slots"]
    assert sorted(slot["slot"] for slot in slots) == list(range(100))
    assert sum(slot["share_of_reads"] for slot in slots) == pytest.approx(1, abs=0.01)
    rows = read_decompositions(demo.folder / "data/decomposed/captions.jsonl")
    own = {join_words(row.style_words) for row in rows if row.style == "gloomy"}
    assert {slot["phrases"][0]["text"] for slot in slots} <= own


def test_an_experiment_reruns_only_sacos_training_and_what_follows(demo):
    assert stages_run(demo.run("dvc exp run -n baseline -S saco.alpha=0.05")) == []
    ran = stages_run(demo.run("dvc exp run -n higher -S saco.alpha=0.5"))
    assert ran == SACO
    assert "0.5" in demo.run("dvc exp show --only-changed --csv")
    assert "saco.cider" in demo.run("dvc metrics diff baseline higher")
    demo.run("dvc plots diff baseline higher")
    assert "val/cider" in (demo.folder / "dvc_plots/index.html").read_text()
    demo.run("git restore params.yaml && dvc repro")

    compared = json.loads(demo.run("stylecap compare baseline higher --metrics cider --json"))
    assert compared[0]["value"] == demo.json("reports/saco/metrics.json")["all"]["cider"]
    assert compared[1]["value"] != compared[0]["value"]
    swept = json.loads(demo.run("stylecap sweep saco.alpha --plot ../alpha.png --json 2>/dev/null"))
    assert [(point["saco.alpha"], point["all.cider"]) for point in swept["points"]] == [
        (0.05, compared[0]["value"]),
        (0.5, compared[1]["value"]),
    ]
    assert (demo.folder.parent / "alpha.png").read_bytes().startswith(b"\x89PNG")


def test_a_queued_experiment_runs_the_code_that_it_was_queued_with(demo):
    source = demo.folder / "pipeline/stylecap/saco/index.py"
    original = source.read_text()
    source.write_text(original.replace('{"classes"', '{"marker": 1, "classes"'))
    demo.run("dvc exp run --queue -n queued -S index.seed=1 index")
    source.write_text(original)
    demo.run("dvc exp run --run-all")
    rows = dvc.api.read("data/index/rows.json", repo=str(demo.folder), rev="queued")
    assert json.loads(rows)["marker"] == 1
    assert "marker" not in demo.json("data/index/rows.json")
    swept = json.loads(demo.run("stylecap sweep saco.alpha --json 2>/dev/null"))
    assert [point["saco.alpha"] for point in swept["points"]] == [0.05, 0.5]


@pytest.mark.parametrize(("off", "gone"), [("saco", "index"), ("memcap", "parse")])
def test_a_method_that_is_off_has_no_stages(demo, off, gone):
    demo.set(methods={method: [method] * (method != off) for method in METHODS})
    stages = demo.run("dvc stage list --name-only")
    demo.set(methods={method: [method] for method in METHODS})
    assert off not in stages
    assert gone not in stages
    assert stages.count("evaluate") == 1


def test_the_same_inputs_give_the_same_bytes(demo):
    lock = YAML(typ="safe").load(demo.folder / "dvc.lock")
    demo.run("dvc repro --force --single-item demo prepare features objects index memcap_finetune")
    assert YAML(typ="safe").load(demo.folder / "dvc.lock") == lock


def test_with_shuffled_features_few_captions_name_the_right_thing(demo):
    path = demo.folder / "data/features/grid.h5"
    data = path.read_bytes()
    path.unlink()  # it is a link into DVC's cache
    path.write_bytes(data)
    with h5py.File(path, "r+") as file:
        file["grid"][:] = np.random.default_rng(0).permutation(file["grid"][:])
    for stage in ("generate saco", "image_graphs", "generate memcap"):
        demo.run(f"python -m stages.{stage}")
    assert max(share_named(demo, method) for method in METHODS) < 0.4
