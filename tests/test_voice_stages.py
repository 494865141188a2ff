"""What the stages of a pretrained writer must leave undone."""

import shutil
import subprocess
import sys

import pytest

from stages import finetune, memcap_pretrain
from stylecap import distributed, paths
from stylecap.captioner.voices import DRAFTS, WRITER
from stylecap.store.files import stamp, write_json
from stylecap.store.models import CONFIG, FORMAT, VERSION, VOICE
from tests import toy


@pytest.mark.parametrize("stage", [memcap_pretrain.main, finetune.memcap])
def test_only_the_main_process_writes_a_voice(stage, tmp_path, monkeypatch):
    params = toy.params(
        memcap={"writer": WRITER.model_dump()},
        describe={"model": "never/loaded"},
        decompose={"model": "never/loaded"},
        generate__memcap={"drafts": DRAFTS.model_dump()},
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(distributed, "is_main_process", lambda: False)
    config = stamp(FORMAT, VERSION) | {"method": VOICE, "styles": ["wry"]}
    write_json(paths.weights("memcap", "train") / CONFIG, config)
    before = set(tmp_path.rglob("*"))
    stage(params)
    assert set(tmp_path.rglob("*")) == before


def test_the_pairs_stage_loads_no_torch_when_it_has_no_model(tmp_path):
    shutil.copy(toy.ROOT / "params.yaml", tmp_path)
    program = f"""
import sys
sys.path.insert(0, {str(toy.ROOT)!r})
from stages import pairs, run_stage
run_stage(pairs.main)
print("torch" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert (tmp_path / paths.PAIRS).exists()
    assert printed == "False\n"
