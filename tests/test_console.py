import subprocess
import sys

import pytest

from tests.toy import ROOT

SCRIPT = """
import os, signal, sys, time
from pathlib import Path
from stylecap.console import plain_errors
from stylecap.store.files import atomic
with plain_errors(), atomic(Path("out.bin")) as scratch:
    scratch.write_text("half")
    {mishap}
    time.sleep(60)
"""


def python(*arguments, cwd):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        ("raise OSError(28, 'No space left on device')", "out.bin: No space left on device. Make"),
        ("os.kill(os.getpid(), signal.SIGTERM)", "Run the same command again"),
        ("raise KeyboardInterrupt", "Run the same command again"),
    ],
)
def test_a_mishap_ends_in_one_line_and_leaves_no_half_file(tmp_path, mishap, message):
    result = python("-c", SCRIPT.format(mishap=mishap), cwd=tmp_path)
    (line,) = result.stderr.splitlines()
    assert result.returncode
    assert message in line
    assert not any(tmp_path.iterdir())


def test_a_python_without_the_dependencies_is_told_to_activate():
    (line,) = python("-S", "-m", "stages.demo", cwd=ROOT).stderr.splitlines()
    assert "source .venv/bin/activate" in line


def test_help_imports_nothing_heavy(tmp_path):
    script = "import sys, stylecap.ui.cli.main; print(*sys.modules)"
    loaded = set(python("-c", script, cwd=tmp_path).stdout.split())
    assert "typer" in loaded
    assert not loaded & {"torch", "numpy", "dvc", "spacy", "transformers"}


def test_a_launchers_sigterm_to_a_process_that_is_already_ending_prints_no_traceback(tmp_path):
    script = """
import atexit, os, signal, time
from stylecap.console import plain_errors
from stylecap.errors import StylecapError
atexit.register(lambda: (os.kill(os.getpid(), signal.SIGTERM), time.sleep(60)))
with plain_errors():
    raise StylecapError("lost touch")
"""
    assert python("-c", script, cwd=tmp_path).stderr == "error: lost touch\n"


def test_a_character_that_the_terminal_lacks_is_spelt_out(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    script = SCRIPT.format(mishap="sys.exit(print('caf\\xe9'))")
    assert python("-c", script, cwd=tmp_path).stdout == "caf\\xe9\n"


def test_a_script_of_several_stages_lists_them_for_a_wrong_argument():
    assert "one of saco, memcap, baseline" in python("-m", "stages.pack", "sako", cwd=ROOT).stderr
