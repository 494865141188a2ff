import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only there does torch use GNU OpenMP")
@pytest.mark.parametrize(
    ("chosen", "spins"),
    [
        ({}, range(1, 1001)),
        ({"GOMP_SPINCOUNT": "7777"}, [7777]),
        ({"OMP_WAIT_POLICY": "PASSIVE"}, [0]),
    ],
)
def test_openmp_spins_briefly_unless_the_user_has_chosen(chosen, spins):
    """Loads torch's own OpenMP library, which prints its settings, without the rest of torch."""
    library = next(Path(find_spec("torch").origin).parent.glob("lib/libgomp*"))
    others = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    shown = subprocess.run(
        [sys.executable, "-c", f"import ctypes, stylecap; ctypes.CDLL({str(library)!r})"],
        env=others | chosen | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    assert int(re.search(r"GOMP_SPINCOUNT = '(\d+)'", shown)[1]) in spins
