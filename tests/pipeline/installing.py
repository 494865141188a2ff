"""stylecap installed into an environment of its own, and names that must stay text."""

import subprocess
import sys
import sysconfig
import venv

HOSTILE_NAME = "=1+1 <img src=x onerror=alert(1)>\x1b[2J "
HOSTILE_STYLE = "=a1 <i>sad</i>"
HOSTILE_CAPTION = '<script>alert(2)</script><b onclick="x">'


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(package, folder):
    """Returns its folder of programs. The other libraries, 6 GB of them, are borrowed from here."""
    venv.create(folder, symlinks=True)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        folder / "bin/python",
        "install",
        "--no-deps",
        package,
    )
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    return folder / "bin"
