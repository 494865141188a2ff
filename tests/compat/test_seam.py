import subprocess
import sys

PROGRAM = """
import sys
import stylecap.decode.writer, stylecap.packing, stylecap.memcap.model
print(sorted(m for m in sys.modules if m.startswith(("stylecap.compat.", "stylecap.eval"))))
"""


def test_writing_captions_loads_no_metric_and_nothing_of_older_models():
    loaded = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True)
    assert loaded.strip() == "['stylecap.compat.moved']"
