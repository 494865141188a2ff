"""The `voice` size from one text file, with the real encoders and the smallest real writer."""

import json
import re

import pytest

from stylecap.memcap.voice.pairs import bundled_pairs
from tests.toy import ROOT
from tests.workspace import Workspace

pytestmark = pytest.mark.slow

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_few_lines_become_a_model_that_captions_a_photo_offline(tmp_path):
    lines = [pair.line for pair in bundled_pairs("influencer")[:12]]
    (tmp_path / "mine/styles").mkdir(parents=True)
    (tmp_path / "mine/styles/shop.txt").write_text("\n".join(lines), "utf-8")
    voice = Workspace(tmp_path / "clone", STYLECAP_CACHE=str(tmp_path / "cache"))
    voice.run("stylecap use voice --data ../mine")
    voice.set(
        describe={"model": "HuggingFaceTB/SmolVLM-256M-Instruct"},
        decompose={"model": SMALLEST},
        memcap={"writer": {"model": SMALLEST, "lora_rank": 4, "examples": 2}},
        generate={"memcap": {"drafts": {"samples": 3, "rounds": 1}}},
        evaluate={"metrics": ["ppl", "relevance"]},
    )
    output = voice.run("dvc repro")
    assert set(re.findall(r"'(\S+)' is empty", output)) <= {"data/prepared/images.jsonl"}
    assert "relevance unavailable: there are no photos" in output
    written = [row["caption"] for row in voice.json("reports/memcap/captions/shop.json")]
    assert sum("#" in caption for caption in written) > len(written) / 3
    assert "drew on" in (voice.folder / "reports/index.html").read_text("utf-8")

    (slot,) = voice.inspect("slot shop 0")["slots"]
    line, content = slot["phrases"][0]["text"], slot["sentences"][0]["text"]
    assert line in lines
    assert content != line
    shown = voice.run("stylecap inspect sentence 'The cat naps on my rug, obviously'")
    assert "Content: " in shown
    assert "cat" in shown.split("by cosine")[1].splitlines()[1]

    voice.run(f"stylecap export {tmp_path}/model")
    offline = f"HF_HUB_OFFLINE=1 HF_HUB_CACHE={tmp_path}/none"
    photo = ROOT / "tests/pipeline/camera.jpg"  # scikit-image's, CC0, by Lav Varshney
    command = f"stylecap caption {photo} --model {tmp_path}/model --json"
    (row,) = json.loads(voice.run(f"{offline} {command} 2>/dev/null"))
    assert any(word in row["caption"].lower() for word in ("camera", "photo", "picture"))


def test_the_checker_tells_a_kept_description_from_a_lost_or_denied_one():
    import torch

    from stylecap.captioner.voices import WRITER
    from stylecap.memcap.voice.model import Checker

    captions = ["Arr, a brown dog runs on the beach, matey!", "Arr, fair winds!", "A cat sleeps."]
    kept, *others = Checker(WRITER.checker, torch.device("cpu"))(captions, ["A dog runs."] * 3)
    assert kept > 0.9
    assert max(others) < 0.1
