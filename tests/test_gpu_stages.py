"""Each method's stages on a GPU, from training to captions, on the smallest stored workspace."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from stages import classifiers, finetune, generate, memcap_pretrain, pack, train, updown
from stylecap.memcap.photo_reader import PhotoReader
from stylecap.store.params import load_params
from stylecap.ui.cli.overlay import ParamsFile

pytestmark = pytest.mark.gpu

RANKING = {"samples": 8, "temperature": 0.7, "style": 1.0, "variety": 0.5, "fluency": 1.0}
GRAFTS = RANKING | {"plain": 0.4, "stems": 2, "grafts": 2}
LSTM = {"network": {"embedding": 32, "hidden": 48, "attention": 8}}
SCHEDULE = {"epochs": 80, "learning_rate": 0.01}
CHANGES = {
    "device": "cuda",
    "training": {"precision": "auto"},
    "saco": {"network": {"centred": True}},
    "saco_train": {"optimizer": "muon"},
    **dict.fromkeys(("memcap", "baseline"), LSTM),
    **dict.fromkeys(("memcap_pretrain", "memcap_train", "baseline_train"), SCHEDULE),
    "generate": {
        "saco": {"ranking": GRAFTS | {"neighbours": 8.0}},
        "memcap": {"strength": 0.2, "ranking": RANKING},
    },
}
VERBS = train, finetune, pack, generate
STAGES = {
    "saco": [verb.saco for verb in VERBS],
    "memcap": [updown.main, memcap_pretrain.main, *(verb.memcap for verb in VERBS)],
    **{
        f"baselines/{name}": [verb.baseline for verb in VERBS]
        for name in ("showtell", "showatttell", "updown")
    },
}


@pytest.fixture
def params(tmp_path, monkeypatch, cache):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("released") / "1", tmp_path / "own"))
    for folder in ("models/saco", "models/memcap", "models/baselines", "reports"):
        shutil.rmtree(folder)
    monkeypatch.setattr(PhotoReader, "save", lambda *_: None)  # it would download a parser
    file = ParamsFile(Path("params.yaml"))
    file.overlay(CHANGES)
    Path("params.yaml").write_text(file.text())
    params = load_params()
    classifiers.main(params)  # the stored one's weights are random
    return params


def allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


@pytest.mark.parametrize("model", STAGES)
def test_a_method_learns_what_each_photo_shows_and_how_each_style_ends(params, model):
    for stage in STAGES[model]:
        before = allocations()
        stage(params, *model.split("/")[1:])
        script = stage.__module__
        assert script == "stages.pack" or allocations() > before, f"{script} left the GPU idle"
    for style, ending in (("romantic", "with love"), ("humorous", "like aliens")):
        written = json.loads(Path(f"reports/{model}/captions/{style}.json").read_text())
        expected = [f"a {thing} floats {ending}" for thing in ("dog", "boat")]
        assert [row["caption"] for row in written] == expected
