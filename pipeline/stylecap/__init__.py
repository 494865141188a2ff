"""Train image captioners that write in a chosen style."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from stylecap.compat.moved import MovedModules

if TYPE_CHECKING:
    from stylecap.captioner.captioner import Captioner

__version__ = "0.1.0"
__all__ = ["Captioner", "__version__"]

# By default, OpenMP's threads spin for milliseconds while they wait for one another. Beside another
# busy process that makes small steps several times slower. This must be set before torch loads.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "100")

# For its telemetry, the Hub's client would go online even to load a model from the cache.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

sys.meta_path.append(MovedModules())


def __getattr__(name: str) -> Any:
    if name == "Captioner":  # on first use, since it brings in torch
        return import_module("stylecap.captioner.captioner").Captioner
    raise AttributeError(f"module 'stylecap' has no attribute {name!r}")
