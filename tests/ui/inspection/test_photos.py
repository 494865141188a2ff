import json
import shutil
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from stylecap.errors import StylecapError
from stylecap.store.files import write_json
from stylecap.store.manifest import write_descriptions, write_manifest
from stylecap.ui.cli.main import app
from stylecap.ui.inspection.artifacts import ArtifactReader, Query, casefolded
from stylecap.ui.inspection.photos import PhotoViews, SimilarPhotos
from tests import toy
from tests.released.opening import HERE


@pytest.fixture(scope="module")
def artifacts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    data = toy.data(folder / "data/features")
    write_manifest(folder / "data/prepared", data.photos, data.captions, [])
    write_descriptions(folder / "data/descriptions", data.photos[:2], ["Rain falls.", "A TRAIN."])
    return ArtifactReader(folder, folder)


@pytest.mark.parametrize(
    ("query", "text", "found"),
    [
        ("rain", "a train, and a rainbow", False),
        ("RAIN dog", "The dog's out in the Rain.", True),
        ("rain cat", "a dog in the rain", False),
        ("saco", "models/saco_train", True),
        ("0001.jpg", "10001.jpg", False),
        ("(a+", "so (a+b)", True),
        ("STRASSE", "die Straße", True),
        ("雨", "小狗在下雨天跑", True),
        ("dog", "一只dog在跑", True),
        ("", "anything", True),
    ],
)
def test_a_search_matches_whole_words_in_any_case(query, text, found):
    assert Query(query).matches(casefolded(text)) == found


@settings(derandomize=True, max_examples=50, deadline=None)
@given(*[st.lists(st.text("abAB", min_size=1, max_size=3), max_size=n) for n in (2, 6)])
def test_a_search_agrees_with_splitting_at_spaces(asked, words):
    expected = {word.lower() for word in asked} <= {word.lower() for word in words}
    assert Query(" ".join(asked)).matches(casefolded(", ".join(words))) == expected


def test_a_word_finds_neither_the_training_split_nor_a_longer_word(artifacts):
    photos = PhotoViews(artifacts)
    assert (photos.search("rain"), photos.search("train")) == (["00.jpg"], ["01.jpg"])
    assert photos.search("DOG", "test") == ["32.jpg"]
    assert photos.view("00.jpg")["description"] == "Rain falls."


def test_a_test_photos_nearest_training_photos_show_its_thing_and_place(artifacts):
    similar = SimilarPhotos(artifacts)  # the toy's scenes come round after twelve photos
    assert set(list(similar.view("35.jpg")["nearest"])[:2]) == {"11.jpg", "23.jpg"}
    assert next(iter(similar.view("11.jpg")["nearest"])) == "23.jpg"


def test_without_features_there_is_a_reason_for_no_neighbours(tmp_path):
    with pytest.raises(StylecapError, match="no features are stored"):
        SimilarPhotos(ArtifactReader(tmp_path, tmp_path))


def test_the_photos_scores_average_to_the_models():
    scores = PhotoViews(ArtifactReader(HERE / "1", HERE)).scores
    stored = json.loads((HERE / "1/reports/saco/metrics.json").read_text())
    assert scores.available() == [("saco", "cider"), ("saco", "cls")]
    by_photo = scores.of_photos("saco", "cider")
    assert fmean(by_photo.values()) == pytest.approx(stored["all"]["cider"], abs=0.01)
    own = (scores.of_caption("saco", "romantic", photo)["cider"] for photo in by_photo)
    assert fmean(own) == pytest.approx(stored["romantic"]["cider"], abs=0.06)


def test_inspect_shows_the_mining_figures_that_a_run_has(tmp_path, monkeypatch):
    shutil.copy(toy.ROOT / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)

    def shown(epochs):
        write_json(tmp_path / "reports/saco_train/mining.json", epochs)
        output = CliRunner().invoke(app, "inspect mining", catch_exceptions=False).stdout
        return [" ".join(line.split()) for line in output.splitlines()]

    assert shown([]) == ["Nothing was mined: SACO was trained without its contrasts."]
    older = {"epoch": 0, "anchors": 1200, "p_negative": 0.25}
    assert shown([older])[1:3] == ["epoch anchors P, negative", "0 1,200 0.25"]
    write_json(tmp_path / "reports/saco_train/probes.json", {"wrong_style": 74.0, "triplets": 9})
    lines = shown([older | {"false_hard": 0.125}])
    assert lines[2] == "0 1,200 0.25 12.5%"
    assert lines[-1].startswith("wrong style 74.0")
