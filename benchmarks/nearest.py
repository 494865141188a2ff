"""Adds to a published row of factual captions what copying would have scored.

    python -m benchmarks.nearest WORKSPACE ROW

Each test photo gets a caption of the training photo whose mean grid is nearest by cosine. That
photo has several, so each is tried in turn, and `nearest_cider` is the mean.
"""

import argparse
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.publish import RESULTS
from benchmarks.races.race import captions
from stylecap import paths
from stylecap.eval.content import content_statistics
from stylecap.eval.files import Prediction
from stylecap.eval.results import SCORES
from stylecap.saco.retrieval import Floats, unit
from stylecap.store.files import read_json, write_json
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.train.validation import references_of


def nearest_cider(known: Sequence[Caption], grids: Grids) -> float:
    train, test = (
        {photo: texts for (photo, style), texts in found.items() if style == FACTUAL}
        for found in (references_of(c for c in known if c.split == s) for s in ("train", "test"))
    )
    nearest = (_vectors([*test], grids) @ _vectors([*train], grids).T).argmax(axis=1)
    copied = [[*train.values()][row] for row in nearest]
    corpora = {
        str(turn): [
            Prediction(photo, texts[turn % len(texts)], tuple(test[photo]))
            for photo, texts in zip(test, copied, strict=True)
        ]
        for turn in range(max(map(len, copied)))
    }
    tallies = content_statistics(corpora, ["cider"], NotImplemented)
    return fmean(float(tally.scores()["cider"]) for tally in tallies.values())


def _vectors(photos: Sequence[str], grids: Grids) -> Floats:
    return unit(np.array([grids.read([p])[0].mean(axis=0, dtype=np.float32) for p in photos]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("row", help="as `publish.py` has written it")
    args = parser.parse_args()
    with chdir(args.workspace):
        copying = nearest_cider(captions(), Grids(paths.GRIDS))
    scores = read_json(path := RESULTS / args.row / SCORES)
    headline = {"cider": scores[FACTUAL]["cider"], "nearest_cider": round(copying, 4)}
    write_json(path, scores | headline)


if __name__ == "__main__":
    main()
