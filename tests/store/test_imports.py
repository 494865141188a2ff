import subprocess
import sys


def test_the_formats_load_no_large_library_until_a_file_needs_it():
    modules = ", ".join(
        f"stylecap.store.{name}" for name in ("grids", "objects", "models", "media")
    )
    script = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"h5py", "torch", "av"} & set(loaded)
