"""The `features` stage in processes that are killed, share a cache or run out of disk."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from stylecap.vision.features import extract_features
from tests.vision.samples import feature_settings, make_photos

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cache")]

PHOTOS = 12
PREAMBLE = f"""
import errno, logging, os, resource, signal, sys
from pathlib import Path
import numpy as np
from stylecap.vision.features import extract_features
from tests.vision.samples import feature_settings, make_photos

logging.basicConfig(level=logging.INFO)
folder = Path(sys.argv[1])
photos = make_photos(folder / "photos", {PHOTOS})

def run(**changes):
    settings = feature_settings(batch_size=1, **changes)
    extract_features(photos, folder / "photos", folder / "out" / "grid.h5", settings, 0, "cpu")
"""


def start(script, folder, **variables):
    return subprocess.Popen(
        [sys.executable, "-c", PREAMBLE + script, folder],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"OMP_NUM_THREADS": "1"} | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def run_here(folder):
    photos, out = make_photos(folder / "photos", PHOTOS), folder / "out" / "grid.h5"
    extract_features(photos, folder / "photos", out, feature_settings(batch_size=1), 0, "cpu")
    return out.read_bytes()


@pytest.fixture
def unbroken(tmp_path, monkeypatch):
    """What a run with a cache of its own writes."""
    with monkeypatch.context() as patch:
        patch.setenv("STYLECAP_CACHE", str(tmp_path / "unbroken" / "cache"))
        return run_here(tmp_path / "unbroken")


def test_a_run_killed_while_it_writes_an_entry_carries_on(tmp_path, unbroken, caplog):
    script = """
save, saved = np.lib.format.write_array, []
def save_five(file, *array, **options):
    if len(saved) == 5:
        file.write(b"PK half an entry")
        file.flush()
        os.kill(os.getpid(), signal.SIGKILL)
    saved.append(save(file, *array, **options))
np.lib.format.write_array = save_five
run()
"""
    killed = start(script, tmp_path)
    killed.communicate()
    assert killed.returncode == -signal.SIGKILL
    assert not (tmp_path / "out" / "grid.h5").exists()
    with caplog.at_level("INFO"):
        assert run_here(tmp_path) == unbroken
    assert "7 to compute, 5 in the cache" in caplog.text
    assert "damaged" not in caplog.text


def test_two_runs_that_fill_one_cache_at_once_both_succeed(tmp_path, unbroken, cache):
    script = """
replace = os.replace
def replace_in_step(*paths):
    os.replace = replace
    print("about to keep the first entry", flush=True)
    input()
    replace(*paths)
os.replace = replace_in_step
run()
"""
    runs = {name: start(script, tmp_path / name) for name in "ab"}
    for run in runs.values():
        assert "first entry" in run.stdout.readline()
    for run in runs.values():
        print(file=run.stdin, flush=True)
    for name, run in runs.items():
        _, log = run.communicate()
        assert run.returncode == 0, log
        assert f"{PHOTOS} to compute" in log
        assert "damaged" not in log
        assert (tmp_path / name / "out" / "grid.h5").read_bytes() == unbroken
    assert [path.suffix for path in cache.rglob("*.*")] == [".npz"] * PHOTOS


def test_a_full_disk_gives_one_error_that_names_the_file(tmp_path, unbroken, cache):
    script = """
for room in (1_000, 50_000):  # less than a cache entry; less than the output
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
    try:
        run()
    except OSError as error:
        print(errno.errorcode[error.errno], Path(error.filename).suffix)
"""
    full = start(script, tmp_path)
    errors, log = full.communicate()
    assert (full.returncode, errors) == (0, "EFBIG .npz\nEFBIG .h5\n"), log
    assert "Traceback" not in log
    assert not [*(tmp_path / "out").iterdir(), *cache.rglob("*.partial")]
    assert run_here(tmp_path) == unbroken


def test_models_that_cannot_be_downloaded_get_one_line_each(tmp_path):
    script = """
from stylecap.errors import UnavailableError
from stylecap.vision.objects import detect_objects
from tests.vision.samples import object_settings
detr = object_settings(model="facebook/detr-resnet-50")
for stage in (
    lambda: run(weights="pretrained"),
    lambda: detect_objects(photos, folder / "photos", folder / "out" / "objects.h5", detr, "cpu"),
):
    try:
        stage()
    except UnavailableError as error:
        print(error)
"""
    offline = start(script, tmp_path, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "hub"))
    errors, log = offline.communicate()
    assert [line.split("`")[:2] for line in errors.splitlines()] == [
        ["features.backbone: cannot load ", "test_resnet"],
        ["objects.model: cannot load ", "facebook/detr-resnet-50"],
    ], log
    assert not (tmp_path / "out").exists()
