"""A copy of the project, as a fresh clone has it, and commands run in it as a user would."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from stylecap.cli.overlay import ParamsFile
from tests.toy import ROOT

IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "test"), ("EMAIL", "test@example.org"))
}


class Workspace:
    def __init__(self, folder: Path, **environment: str) -> None:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.folder, self.environment = folder, os.environ | IDENTITY | {"PATH": path} | environment
        self.environment["DVC_SITE_CACHE_DIR"] = str(folder.with_name(f"{folder.name}-dvc"))
        for name in ("pipeline", "stages"):
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        for name in ("data", "models", "reports", ".dvc", "."):
            (folder / name).mkdir(exist_ok=True)
            shutil.copy(ROOT / name / ".gitignore", folder / name)
        for name in ("dvc.yaml", "params.yaml", ".dvcignore", ".dvc/config"):
            shutil.copy(ROOT / name, folder / name)
        self.run("git init -q && git add -A && git commit -qm start")

    def run(self, command: str, fails: bool = False) -> str:
        """What the command printed, on both streams."""
        process = self.start(command)
        output, _ = process.communicate()
        assert bool(process.returncode) == fails, output
        assert "Traceback" not in output, output
        return output

    def start(self, command: str) -> subprocess.Popen:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        place = {"cwd": self.folder, "env": self.environment, "start_new_session": True}
        # A shell's background job ignores Ctrl-C, and so would all that it starts.
        place["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        return subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL, **streams, **place)

    def set(self, **sections) -> None:
        params = ParamsFile(self.folder / "params.yaml")
        params.overlay(sections)
        (self.folder / "params.yaml").write_text(params.text())

    def json(self, name: str):
        return json.loads((self.folder / name).read_text())


def stages_run(output: str) -> list[str]:
    return re.findall(r"^Running stage '(\w+)", output, re.MULTILINE)
