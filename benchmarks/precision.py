"""What bfloat16 features cost SACO in CIDEr: python -m benchmarks.precision WORKSPACE

Its stored features, from a chip with bfloat16, are held against float32 ones of the same photos.
"""

import sys
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.races.race import captions, cpu_params, photos
from benchmarks.results_page import STYLES
from stylecap import paths
from stylecap.config import FeatureSettings
from stylecap.decode.search import write_captions
from stylecap.eval.cider import CiderD
from stylecap.hardware import find_device, keep_freed_memory
from stylecap.saco.model import Saco
from stylecap.store.grids import GridBatch, Grids
from stylecap.store.manifest import Request
from stylecap.store.photos import decode_photo
from stylecap.text.words import scored_words
from stylecap.train.validation import references_of
from stylecap.vision.backbone import Backbone

PHOTOS = 200  # of the validation split


def main() -> None:
    keep_freed_memory()
    params, network = cpu_params(), Saco.load(paths.model("saco"))
    settings = FeatureSettings.model_validate({**network.features, "precision": "fp32"})
    backbone, root = Backbone(settings, find_device("cpu")), Path(params.data.root)
    files = dict([(p.id, root / p.path) for p in photos() if p.split == "val"][:PHOTOS])
    exact = [backbone([backbone.crop(decode_photo(f.read_bytes(), f))]) for f in files.values()]
    stored = Grids(paths.GRIDS).read(list(files))
    requests, known = [Request(p, s) for p in files for s in STYLES], references_of(captions())
    references = [list(map(scored_words, known[request])) for request in requests]
    for name, cells in (("stored", stored), ("float32", np.concatenate(exact))):
        read = partial(network.read, grids=GridBatch(list(files), cells))
        written = map(scored_words, write_captions(read, requests, params.generate.saco))
        print(name, round(100 * CiderD(references).scores(list(written), references).mean(), 1))


if __name__ == "__main__":
    with chdir(sys.argv[1]):
        main()
