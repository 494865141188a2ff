"""Stores the formats of a new version in tests/released: `python -m tests.make_release NAME`.

tests/released/make.py does the work. Like all in that folder it is never edited, so it still
expects a script for each stage and lacks the `pairs` stage. This gives it both.
"""

import sys
from types import SimpleNamespace

from stages import finetune, generate, pack, report, train
from tests.released import make
from tests.released.opening import HERE

SCRIPTS = {
    "{}_train": train,
    "{}_finetune": finetune,
    "pack_{}": pack,
    "generate_{}": generate,
    "report_{}": report,
}

if __name__ == "__main__":
    for name, script in SCRIPTS.items():
        for method in ("saco", "memcap", "baseline"):
            stage = SimpleNamespace(main=getattr(script, method))
            sys.modules[f"stages.{name.format(method)}"] = stage
    make.STAGES = make.STAGES.replace("parse", "pairs parse")
    make.make(HERE / sys.argv[1])
