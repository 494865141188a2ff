"""The `best` graph on a few photos, with a tiny vision-language model in SmolVLM's place."""

import html
import json

import h5py
import pytest
from safetensors.numpy import load_file

from stylecap.eval.results import Evaluation
from tests.pipeline.test_machines import TWO
from tests.workspace import Workspace, stages_run

pytestmark = pytest.mark.slow


def test_the_best_graph_runs_and_its_model_captions_a_photo(tmp_path, bases):
    best, name = Workspace(tmp_path / "clone", STYLECAP_CACHE=str(tmp_path / "cache")), bases["vlm"]
    best.run("stylecap use best")
    best.set(
        methods={"memcap": []},
        demo={"photos": 18},
        features={"backbone": name, "size": 24},
        objects={"size": 96},
        training={"val_size": 2},
        saco={"network": {"pretrained": name}},
        saco_train={"epochs": 2},
        saco_finetune={"epochs": 1, "samples": 2},
        generate={"saco": {"max_words": 6, "strength": 0.5, "photo_size": 32}},
        judge={"model": None},
        evaluate={"metrics": ["cls"]},
    )
    best.run("dvc repro")
    with h5py.File(best.folder / "data/features/grid.h5") as file:
        assert file["grid"].shape == (18, 9, 16)
    assert [row["epoch"] for row in best.json("reports/saco_train/mining.json")] == [0, 1]
    pet = Evaluation.load(best.folder / "reports/saco").details["gloomy"]["pet_word"]
    page = html.unescape((best.folder / "reports/index.html").read_text("utf-8"))
    assert f"<small>{pet or ''}</small>" in page
    photo = best.json("reports/saco/captions/gloomy.json")[0]["image_id"]
    command = f"stylecap caption data/demo/images/{photo} --style gloomy --count 2 --json"
    assert len(json.loads(best.run(f"{command} 2>/dev/null"))) == 2

    best.set(saco={"alpha": 0.3}, launcher=TWO)
    assert stages_run(best.run("dvc repro saco_train")) == ["saco_train"]
    stored = load_file(best.folder / "models/saco_train/model.safetensors")
    assert {"lora_" in key for key in stored if key.startswith("lm.")} == {True}
