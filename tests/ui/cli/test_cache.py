import errno
import json
import shutil

import pytest
from huggingface_hub import constants
from typer.testing import CliRunner

from stylecap.errors import InputError, StylecapError
from stylecap.ui.cli.main import app


@pytest.fixture
def stylecap(cache, tmp_path, monkeypatch):
    """The command, with small caches of its own."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.chdir(tmp_path)
    sizes = {"cache/features/k/a": 700, "cache/checkpoints/b": 40, "cache/mine": 1, "hub/blob": 9}
    for name, size in sizes.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"x" * size)
    (tmp_path / "hub/link").symlink_to("blob")
    return lambda *words: CliRunner().invoke(app, ["cache", *words], catch_exceptions=False).stdout


def sizes(stylecap):
    found = json.loads(stylecap("--json"))
    return [found[name]["bytes"] for name in ("features", "checkpoints", "huggingface")]


def test_clearing_deletes_what_is_named_and_nothing_that_is_not_ours(stylecap, cache):
    assert sizes(stylecap) == [700, 40, 13]
    stylecap("clear", "checkpoints")
    assert sizes(stylecap) == [700, 0, 13]
    with pytest.raises(StylecapError, match=r"cannot clear `\.\.`"):
        stylecap("clear", "..")
    stylecap("clear")
    assert [path.name for path in cache.rglob("*") if path.is_file()] == ["mine"]


def test_moved_caches_are_found_as_before_and_can_move_again(stylecap, cache, tmp_path):
    for disk in ("one", "one", "two"):
        stylecap("move", disk)
        assert sizes(stylecap) == [700, 40, 13]
        assert (cache / "features").resolve() == tmp_path / disk / "features"
        assert (tmp_path / disk / "huggingface/link").is_symlink()
    assert not any((tmp_path / "one").iterdir())
    assert (cache / "mine").resolve().parent == cache
    stylecap("clear")
    assert sizes(stylecap) == [0, 0, 13]
    assert (cache / "features").is_dir()


def test_a_move_onto_a_full_disk_loses_nothing(stylecap, cache, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(InputError, match="No space left"):
        stylecap("move", "disk")
    assert sizes(stylecap) == [700, 40, 13]
    assert not (cache / "features").is_symlink()
    assert not any((tmp_path / "disk").iterdir())


def test_a_cache_is_not_moved_into_itself(stylecap):
    with pytest.raises(InputError, match="inside the cache"):
        stylecap("move", "cache/features/deeper")
