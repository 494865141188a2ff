import subprocess

import pytest

from stylecap.errors import InputError
from stylecap.ui.cli.init import init
from tests.toy import ROOT


def tracked(folder, *more):
    listed = subprocess.run(["git", "ls-files", *more], cwd=folder, capture_output=True, text=True)
    return {name for name in listed.stdout.splitlines() if (folder / name).exists()}


def test_a_workspace_is_a_clone_but_for_the_projects_own_ci(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # where git knows no user
    init(tmp_path / "new one")
    project = tracked(ROOT, "--cached", "--others", "--exclude-standard")
    if not project:
        pytest.skip("needs a git checkout")
    assert tracked(tmp_path / "new one") - project == set()
    assert tracked(ROOT) - tracked(tmp_path / "new one") <= {".ci/run", "dvc.lock", "votes.jsonl"}
    with pytest.raises(InputError, match="already there"):
        init(tmp_path / "new one")
