import pytest

from stylecap.decoding.ranking import Ranker
from stylecap.text.classifier import StyleClassifier, train_classifiers


@pytest.fixture(scope="session")
def classifiers(toy_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifiers")
    train_classifiers(toy_data.captions, folder)
    return folder


@pytest.fixture(scope="session")
def ranker(toy_data, classifiers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranker")
    Ranker.fit(toy_data.captions, StyleClassifier.load(classifiers)).save(folder)
    return Ranker.load(folder)
