"""model-2 is SACO with LoRA on a tiny Llama, which lies in it as in an export, and a selection."""

import json
from functools import partial

import pytest
import torch

from stylecap.decoding.packing import read_writing
from stylecap.decoding.writer import Writer
from stylecap.saco.network import Saco
from stylecap.store.grids import Grids
from tests.released.opening import HERE, REQUESTS
from tests.toy import log_probability


@torch.no_grad()
def prefix_contents(model):
    """In float32, on the grids of workspace 1."""
    grids = Grids(HERE / "1/data/features/grid.h5").of(REQUESTS)
    read = partial(Saco.load(model).read, grids=grids)
    decoder = read(REQUESTS)
    return {
        "captions": Writer(*read_writing(model), True).write(read, REQUESTS),
        "scores": log_probability(decoder, 0, decoder.vocabulary.encode("A dog!")).tolist(),
    }


def test_it_writes_what_it_did():
    then = json.loads((HERE / "model-2/expected.json").read_text())
    now = prefix_contents(HERE / "model-2")
    assert now["captions"] == then["captions"]
    assert now["scores"] == pytest.approx(then["scores"], abs=1e-3)
