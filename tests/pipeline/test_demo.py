"""The committed params, through DVC, as a newcomer runs them. The tests build on one another."""

import json

import dvc.api
import h5py
import numpy as np
import pytest
from ruamel.yaml import YAML

from stylecap.store.manifest import read_photos
from tests.workspace import Workspace, stages_run

pytestmark = pytest.mark.slow

METHODS = ("saco", "memcap")
SACO = ["saco_train", "saco_finetune", "generate_saco", "evaluate_saco"]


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


def test_a_second_run_does_nothing_and_the_summary_says_what_comes_next(demo):
    assert stages_run(demo.run("dvc repro")) == []
    assert demo.run("git status --porcelain") == "?? dvc.lock\n"
    summary = demo.run("python -m stylecap.cli.summary")
    assert f"{round(demo.json('reports/memcap/metrics.json')['all']['cider'], 1):g}" in summary
    assert "source .venv/bin/activate" in summary


def test_an_experiment_reruns_only_sacos_training_and_what_follows(demo):
    assert stages_run(demo.run("dvc exp run -n baseline -S saco.alpha=0.5")) == []
    ran = stages_run(demo.run("dvc exp run -n lower -S saco.alpha=0.3"))
    assert ran == SACO
    assert "0.3" in demo.run("dvc exp show --only-changed --csv")
    assert "all.cider" in demo.run("dvc metrics diff baseline lower")
    demo.run("dvc plots diff baseline lower")
    assert "val/cider" in (demo.folder / "dvc_plots/index.html").read_text()
    demo.run("dvc exp apply baseline")

    compared = json.loads(demo.run("stylecap compare baseline lower --metrics cider --json"))
    assert compared[0]["value"] == demo.json("reports/saco/metrics.json")["all"]["cider"]
    swept = json.loads(demo.run("stylecap sweep saco.alpha --plot ../alpha.png --json 2>/dev/null"))
    assert [(point["saco.alpha"], point["all.cider"]) for point in swept["points"]] == [
        (0.3, compared[1]["value"]),
        (0.5, compared[0]["value"]),
    ]
    assert (demo.folder.parent / "alpha.png").read_bytes().startswith(b"\x89PNG")


def test_a_queued_experiment_runs_the_code_that_it_was_queued_with(demo):
    source = demo.folder / "pipeline/stylecap/retrieval/object_index.py"
    original = source.read_text()
    source.write_text(original.replace('{"classes"', '{"marker": 1, "classes"'))
    demo.run("dvc exp run --queue -n queued -S index.seed=1 index")
    source.write_text(original)
    demo.run("dvc exp run --run-all")
    rows = dvc.api.read("data/index/rows.json", repo=str(demo.folder), rev="queued")
    assert json.loads(rows)["marker"] == 1
    assert "marker" not in demo.json("data/index/rows.json")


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
    for stage in ("generate_saco", "image_graphs", "generate_memcap"):
        demo.run(f"python -m stages.{stage}")
    assert max(share_named(demo, method) for method in METHODS) < 0.4
