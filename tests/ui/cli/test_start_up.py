"""Commands that compute nothing import no heavy library."""

import json
import shutil
import subprocess
import sys

from tests.toy import ROOT

SCRIPT = """
import json, sys
from typer.testing import CliRunner
from stylecap.ui.cli import doctor
from stylecap.ui.cli.main import app
doctor.has_gpu_driver = lambda: False
for words in sys.argv[1:]:
    result = CliRunner().invoke(app, words)
    heavy = sorted({"torch", "transformers", "timm", "spacy"} & set(sys.modules))
    print(json.dumps([str(result.exception) + result.stdout, heavy]))
"""
ANSWERS = {
    "caption a.png --style romantc": "no style `romantc`. Its nearest: romantic",
    "caption a.png --voice nior": "no bundled voice either",
    "caption a.png --voice noir --style pirate": "no style `pirate`",
    "caption a.png --model gone": "not a trained model",
    "caption gone.png": "gone.png: no such file",
    "caption a.png --count 0": "`count` must be",
    "caption a.png --batch-size 0": "`batch_size` must be",
    "caption a.png --strength 9": "`strength` is 9",
    "caption a.png --length-penalty -1": "`length_penalty` is -1",
    "caption a.png --region 5,5,1,1": "left < right",
    "caption a.png --block gone.txt": "gone.txt",
    "restyle plain.txt --voice nior": "no bundled voice either",
    "export models": "already there",
    "doctor": "features.backbone",
}


def test_bad_arguments_and_the_doctor_need_no_heavy_import(tmp_path):
    shutil.copytree(ROOT / "tests/released/1/models/saco", tmp_path / "models/saco")
    shutil.copy(ROOT / "params.yaml", tmp_path)
    (tmp_path / "a.png").touch()
    (tmp_path / "plain.txt").write_text("A dog runs on the beach.\n")
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, *ANSWERS], cwd=tmp_path)
    for (words, answer), line in zip(ANSWERS.items(), printed.splitlines(), strict=True):
        said, heavy = json.loads(line)
        assert (answer in said, heavy) == (True, []), (words, said)


def test_the_help_loads_no_heavy_library():
    heavy = {"torch", "numpy", "pydantic", "dvc", "PIL", "gradio", "requests"}
    script = f"import sys, stylecap.ui.cli.main; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
