"""Stores the formats of a new version in tests/released: `python -m tests.make_release NAME`.

tests/released/make.py does the work. Like all in that folder it is never edited, so it still
expects a script for each stage, and knows neither the `pairs` stage nor models' checksums. This
script supplies all three.
"""

import sys
from types import SimpleNamespace

from stages import finetune, generate, pack, report, train
from stylecap.store.models import add_checksums
from tests.released import make, weights
from tests.released.opening import HERE

SCRIPTS = {
    "{}_train": train,
    "{}_finetune": finetune,
    "pack_{}": pack,
    "generate_{}": generate,
    "report_{}": report,
}


def redraw(folder):
    """Inner models come first, since an outer one's checksums cover their files."""
    weights.redraw(folder)
    for config in sorted(folder.rglob("config.json"), key=lambda path: -len(path.parts)):
        add_checksums(config.parent)


if __name__ == "__main__":
    for name, script in SCRIPTS.items():
        for method in ("saco", "memcap", "baseline"):
            stage = SimpleNamespace(main=getattr(script, method))
            sys.modules[f"stages.{name.format(method)}"] = stage
    make.STAGES = make.STAGES.replace("parse", "pairs parse")
    make.redraw = redraw
    make.make(HERE / sys.argv[1])
