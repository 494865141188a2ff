"""What a release stored must open in every later one, and mean the same."""

import json
import re
import shutil

import h5py
import numpy as np
import pytest
from safetensors.numpy import load_file

from stylecap import Captioner
from stylecap.cli.params import load_params
from stylecap.decoding.packing import read_writing
from stylecap.decoding.ranking import Evidence
from stylecap.text.parsing import load_parser
from tests.released.opening import HERE, MODELS, contents
from tests.released.weights import drawn, weight_files
from tests.toy import ROOT

STORED = sorted(path.parent.name for path in HERE.glob("*/contents.json"))


@pytest.fixture(scope="module", params=STORED)
def stored(request, tmp_path_factory):
    folder = shutil.copytree(HERE / request.param, tmp_path_factory.mktemp("released") / "copy")
    load_parser(load_params(folder / "params.yaml").parser()).save(folder / "models/memcap/parser")
    return folder


def flat(value, place=""):
    if not isinstance(value, dict | list):
        return {place: value}
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, entry in entries for k, v in flat(entry, f"{place}/{key}").items()}


def test_every_artifact_holds_what_it_did(stored):
    then, now = flat(json.loads((stored / "contents.json").read_text())), flat(contents(stored))
    assert {place: now.get(place) for place in then} == pytest.approx(then, abs=1e-3)


@pytest.mark.parametrize("model", MODELS)
def test_a_model_opens_as_a_captioner(stored, model):
    assert {"humorous", "romantic"} <= set(Captioner.load(stored / "models" / model, "cpu").styles)


def test_stored_neighbours_predict_what_they_did():
    """`pack_model` made writing-2 from the data of workspace 1, whose dogs look like [1, 0]."""
    settings, ranker = read_writing(HERE / "writing-2")
    seen = Evidence(expected=ranker.neighbours.expected(np.array([1, 0], np.float32)))
    merits = ranker.merits(["a dog floats", "a boat floats"], np.ones(2), "romantic", seen)
    assert merits.neighbours == pytest.approx([4.257, 0.016], abs=1e-3)
    assert (settings.ranking.stems, settings.ranking.grafts) == (2, 3)


def test_no_stored_weights_are_trained():
    files = weight_files(HERE)
    assert len(files) >= 8
    for file in files:
        for name, tensor in load_file(file).items():
            assert np.array_equal(tensor, drawn(name, tensor)), f"{file}: {name}"


def test_every_format_is_stored_at_its_current_version():
    source = "".join(path.read_text() for path in (ROOT / "pipeline").rglob("*.py"))
    formats = re.findall(r'^FORMAT, VERSION = "(.+)", (\d+)$', source, re.MULTILINE)
    assert len(formats) >= 9
    stamps = [json.loads(path.read_text()) for path in HERE.rglob("*.json")]
    stamps += [dict(h5py.File(path).attrs) for path in HERE.rglob("*.h5")]
    kept = {(s["format"], str(s["format_version"])) for s in stamps if "format" in s}
    assert set(formats) <= kept
