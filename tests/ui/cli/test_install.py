"""The Makefile's installs. Nothing here touches the environment that runs the tests."""

import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from stylecap.ui.cli import install_cpu, install_gpu
from tests.memcap.graphs.loopback import serving
from tests.toy import ROOT


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("TORCH_BACKEND", "TORCH_INDEX", "MAKEFLAGS"):
        monkeypatch.delenv(name, raising=False)
    Path(".venv").mkdir()
    Path("constraints.txt").write_text("torch==2.0\ntorchvision==1.0\n")


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_only_the_targets_that_need_the_test_tools_install_them():
    def extras(target):
        plan = subprocess.check_output(["make", "-nf", ROOT / "Makefile", target], text=True)
        return [line.split()[-1] for line in plan.splitlines() if "pip install" in line]

    Path("pyproject.toml").touch()
    assert extras("repro") == ["'.[browse,stanza]'"]
    Path(".venv/.runtime").touch()
    assert (extras("repro"), extras("test")) == ([], ["'.[dev]'"])
    Path(".venv/.runtime").rename(".venv/.installed")
    assert extras("repro") == extras("test") == []


@pytest.mark.parametrize(
    ("system", "driver", "index", "wanted"),
    [
        ("linux", False, "", True),
        ("linux", True, "", False),
        ("darwin", False, "", False),
        ("linux", False, "pypi", False),
    ],
)
def test_the_cpu_build_is_for_linux_without_a_gpu(monkeypatch, system, driver, index, wanted):
    monkeypatch.setattr(install_cpu, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(install_cpu, "has_gpu_driver", lambda: driver)
    assert install_cpu.wants_cpu_build(index) == wanted


def publish(index, name, version):
    (index / name).mkdir(parents=True, exist_ok=True)
    info = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(index / name / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nRequires-Dist: sympy\n"
        wheel.writestr(f"{info}/METADATA", about)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.mark.slow
def test_the_cpu_build_is_taken_only_if_its_index_has_the_pins(tmp_path, monkeypatch, capsys):
    def installed_from(address):
        monkeypatch.setenv("TORCH_INDEX", address)
        install_cpu.main()
        return sorted(path.stem for path in Path(".venv").rglob("*.dist-info"))

    uv = install_cpu.get_uv(tmp_path / "uv")
    venv.create(".venv", symlinks=True)
    monkeypatch.setattr(install_cpu, "get_uv", lambda _: uv)
    monkeypatch.setattr(install_cpu, "sys", SimpleNamespace(executable=".venv/bin/python"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    publish(index := tmp_path / "index", "torch", "2.1+cpu")
    publish(index, "torchvision", "1.0+cpu")
    with serving(index) as (address, _):
        assert installed_from(address) == []
    assert installed_from(address) == []  # the server has gone
    assert capsys.readouterr().out.count("PyPI's is installed") == 2
    publish(index, "torch", "2.0+cpu")
    with serving(index) as (address, _):
        assert installed_from(address) == ["torch-2.0+cpu", "torchvision-1.0+cpu"]


@pytest.fixture
def install(monkeypatch):
    """Runs `install-gpu` in an installed environment, and notes its commands instead."""

    def run(cards="8.0", machine="x86_64", fails=lambda _: False):
        def pretend(words, env, **_):
            ran.append((" ".join(words).removeprefix(sys.executable), env))
            return SimpleNamespace(returncode=fails(ran[-1][0]))

        ran = []
        Path(".venv/.installed").touch()
        monkeypatch.setattr(subprocess, "check_output", lambda *_, **__: cards)
        monkeypatch.setattr(subprocess, "run", pretend)
        monkeypatch.setattr(install_gpu.platform, "machine", lambda: machine)
        try:
            install_gpu.main()
        except SystemExit as error:
            ran.append((error.code, {}))
        return dict(ran)

    return run


def stamps():
    return {path.name for path in Path(".venv").iterdir()}


@pytest.mark.parametrize(("cards", "backend"), [("9.0\n7.0\n", "cu126"), ("7.5\n12.0\n", "auto")])
def test_the_oldest_card_decides_the_build(install, cards, backend):
    assert f"--torch-backend={backend} " in " ".join(install(cards))
    assert stamps() == {".installed", ".gpu"}


def test_nothing_is_removed_before_all_is_resolved(install):
    for ran in (install(""), install("3.5"), install(fails=lambda words: "faiss-gpu" in words)):
        assert "uninstall" not in " ".join(ran)
        assert "othing was changed" in [*ran][-1]
    assert stamps() == {".installed"}


def test_after_a_failure_halfway_make_installs_again(install):
    install()
    install(fails=lambda words: "--editable" in words and "--dry-run" not in words)
    assert stamps() == set()


def test_arm_keeps_faiss_cpu_and_detectron2_sees_no_gpu(install):
    ran = install(machine="aarch64")
    added = " ".join(words for words in ran if " install " in words)
    assert "faiss-gpu" not in added
    assert "--excludes" not in added
    assert [env["CUDA_VISIBLE_DEVICES"] for words, env in ran.items() if ".git" in words] == [""]
