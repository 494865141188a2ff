import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of published data sets that STYLECAP_DATA names."""
    if not os.environ.get("STYLECAP_DATA"):
        pytest.skip("needs real data: set STYLECAP_DATA")
    return Path(os.environ["STYLECAP_DATA"]).resolve()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty STYLECAP_CACHE."""
    monkeypatch.setenv("STYLECAP_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def toy_data(tmp_path_factory):
    from tests import toy

    return toy.data(tmp_path_factory.mktemp("toy"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a GPU")


@pytest.fixture(scope="session")
def bases(tmp_path_factory):
    """The name of a tiny pretrained model of each kind."""
    from tests.lm import tiny

    return {kind: tiny.save(kind, tmp_path_factory.mktemp(kind)) for kind in tiny.KINDS}


@pytest.fixture(scope="session")
def classifiers(toy_data, tmp_path_factory):
    from stylecap.text.classifier import train_classifiers

    folder = tmp_path_factory.mktemp("classifiers")
    train_classifiers(toy_data.captions, folder)
    return folder


@pytest.fixture(scope="session")
def ranker(toy_data, classifiers, tmp_path_factory):
    from stylecap.compat.ranker import Ranker
    from stylecap.text.classifier import StyleClassifier

    folder = tmp_path_factory.mktemp("ranker")
    Ranker.fit(toy_data.captions, StyleClassifier.load(classifiers)).save(folder)
    return Ranker.load(folder)
