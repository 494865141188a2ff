"""The `paper` graph on a few photos: real libraries, and real weights where they can be had."""

import h5py
import pytest

from tests.detectron2_env import detectron2_python
from tests.memcap.graphs.tiny_stanza import train_tiny_stanza
from tests.workspace import Workspace

pytestmark = pytest.mark.slow


def test_the_paper_graph_runs_for_both_methods(tmp_path):
    python = detectron2_python()
    paper = Workspace(tmp_path / "clone", STYLECAP_CACHE=str(tmp_path / "cache"))
    graph = paper.folder / "dvc.yaml"
    graph.write_text(
        graph.read_text().replace("python -m stages.objects", f"{python} -m stages.objects")
    )
    paper.run("stylecap use paper")
    brief = {"epochs": 1, "batch_size": 16}
    paper.set(
        device="cpu",
        demo={"photos": 18},
        features={"weights": "random", "crops": 1, "batch_size": 8},
        objects={"weights": "random", "size": 96, "threshold": 0.0},
        training={"val_size": 2},
        saco_train={"epochs": 2, "batch_size": 16, "factual_share": 0.1, "anchor_share": 0.15},
        saco_finetune=brief | {"factual_share": 0.0},
        parse={"model": str(train_tiny_stanza(tmp_path / "stanza"))},
        updown=brief,
        memcap_pretrain=brief,
        memcap_train=brief,
        memcap_finetune=brief,
        generate={"saco": {"max_words": 12}, "memcap": {"max_words": 12}},
        judge={"model": "google/bert_uncased_L-2_H-128_A-2", "epochs": 1},
        evaluate={"metrics": ["bleu", "cider", "cls_bert"]},
    )
    paper.run("dvc repro")

    with h5py.File(paper.folder / "data/features/grid.h5") as file:
        assert file["grid"].shape == (18, 49, 2048)
        assert file["crops"].shape[1:] == (1, 49, 2048)
    with h5py.File(paper.folder / "data/objects/objects.h5") as file:
        assert file["regions"].shape == (18, 36, 2048)
    assert [row["epoch"] for row in paper.json("reports/saco_train/mining.json")] == [0, 1]
    assert len(paper.json("models/saco/tokenizer.json")["model"]["vocab"]) == 50257
    assert paper.json("models/memcap/updown/config.json")["source"]["reads"] == "objects"
    assert (paper.folder / "models/memcap/parser/depparse.pt").exists()
    tested = paper.json("data/prepared/manifest.json")["images"]["test"]
    for method in ("saco", "memcap"):
        results = paper.json(f"reports/{method}/captions/romantic.json")
        assert [1 <= len(row["caption"].split()) <= 12 for row in results] == [True] * tested
        assert "cider" in paper.json(f"reports/{method}/metrics.json")["all"]
