"""A copy of the project, as a fresh clone has it, and commands run in it as a user would."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from stylecap.ui.cli.overlay import ParamsFile

IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "test"), ("EMAIL", "test@example.org"))
}


class Workspace:
    def __init__(self, folder: Path, *programs: Path, **environment: str) -> None:
        """`programs` are folders to search before this Python's own."""
        path = os.pathsep.join(
            map(str, [*programs, Path(sys.executable).parent, os.environ["PATH"]])
        )
        self.folder, self.environment = folder, os.environ | IDENTITY | {"PATH": path} | environment
        self.environment["DVC_SITE_CACHE_DIR"] = str(folder.with_name(f"{folder.name}-dvc"))
        folder.mkdir(exist_ok=True)
        if not any(folder.iterdir()):
            self.run("stylecap init .")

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

    def kill_when(self, command: str, ready, kill) -> str:
        process = self.start(command)
        while not ready():
            assert process.poll() is None, process.communicate()[0]
            time.sleep(0.02)
        kill(process)
        output, _ = process.communicate()
        assert process.returncode
        return output

    def inspect(self, words: str):
        return json.loads(self.run(f"stylecap inspect {words} --json 2>/dev/null"))

    def json(self, name: str):
        return json.loads((self.folder / name).read_text())


def stages_run(output: str) -> list[str]:
    return re.findall(r"^Running stage '(\w+)", output, re.MULTILINE)
