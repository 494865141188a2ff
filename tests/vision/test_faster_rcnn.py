"""The Faster R-CNN back end against the real detectron2, on random weights."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.detectron2_env import detectron2_python

REPOSITORY = Path(__file__).parents[2]


@pytest.mark.slow
@pytest.mark.usefixtures("cache")
@pytest.mark.parametrize(
    "check",
    [
        "against_detectron2s_own_predictor",
        "loading_the_zoos_checkpoint",
        "models_that_cannot_serve",
    ],
)
def test_in_detectron2s_python(check, tmp_path):
    result = subprocess.run(
        [detectron2_python(), "-m", "tests.vision.detectron2_checks", check, tmp_path],
        cwd=REPOSITORY,
        env=os.environ | {"PYTHONPATH": str(REPOSITORY / "pipeline")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr
