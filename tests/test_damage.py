"""Real DVC, on a stage that writes a grid and a stage that reads it."""

import json
import shutil

import pytest
from dvc.repo import Repo
from typer.testing import CliRunner

from stylecap.console import _explaining_damage
from stylecap.errors import InputError, StylecapError
from stylecap.store.grids import Grids
from stylecap.ui.cli.main import app


@pytest.fixture(params=["hardlink", "symlink", "copy"])
def repo(request, tmp_path, toy_data, cache, monkeypatch):
    (tmp_path / "workspace").mkdir()
    monkeypatch.chdir(tmp_path / "workspace")
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "site"))
    monkeypatch.setenv("DVC_NO_ANALYTICS", "1")
    shutil.copyfile(toy_data.folder / "grid.h5", "whole")
    command = "mkdir features && cp whole features/grid.h5 && echo 1 > other"
    stage = {"cmd": command, "deps": ["whole"], "outs": ["features", "other"]}
    (tmp_path / "workspace/dvc.yaml").write_text(json.dumps({"stages": {"features": stage}}))
    Repo.init(no_scm=True).close()
    with Repo(config={"cache": {"type": request.param}}) as repo:
        repo.reproduce()
        yield repo


def test_damage_that_dvc_keeps_is_named_found_and_cured_for_good(repo, tmp_path, monkeypatch):
    monkeypatch.setattr("stylecap.ui.cli.doctor.LIBRARIES", ())
    monkeypatch.setattr("stylecap.ui.cli.doctor._java", lambda: None)

    def outputs():
        rows = json.loads(CliRunner().invoke(app, "doctor --json").stdout)
        return next(row for row in rows if row["name"] == "outputs")

    grid, whole = tmp_path / "workspace/features/grid.h5", tmp_path / "workspace/whole"
    assert outputs()["status"] == "ok"
    with pytest.raises(InputError, match="its own"), _explaining_damage():
        raise InputError(grid, "its own message")

    files = (tmp_path / "workspace/.dvc/cache/files").rglob("*")
    copy = next(f for f in files if f.is_file() and f.read_bytes() == whole.read_bytes())
    copy.chmod(0o644)
    copy.write_bytes(whole.read_bytes()[:1000])
    copy.chmod(0o444)
    grid.unlink()
    repo.reproduce()
    assert grid.stat().st_size == 1000

    cure = r"features/grid.h5 is damaged in DVC's cache.*`stylecap cache repair`"
    for failure in (lambda: Grids(grid), lambda: {}["unforeseen"]):
        with pytest.raises(StylecapError, match=cure), _explaining_damage():
            failure()
    assert "features/grid.h5 is damaged" in outputs()["detail"]

    assert "features/grid.h5" in CliRunner().invoke(app, "cache repair").stdout
    assert grid.parent.with_name("other").exists()
    repo.reproduce()
    shutil.rmtree(grid.parent)
    repo.checkout()
    assert grid.read_bytes() == copy.read_bytes() == whole.read_bytes()
    assert outputs()["status"] == "ok"
