import pytest

from stylecap.train.validation import stylized_validation
from tests.eval.stand_ins import manifest

STYLES = ["factual", "sad"]
TRAINING = [("a", "factual", "a dog", "train"), ("a", "sad", "a sad dog", "train")]


def validated(*rows):
    """The photos and styles that a validation asks a network for."""

    class AskedError(Exception):
        pass

    def read(requests):
        raise AskedError(sorted(requests))

    with pytest.raises(AskedError) as asked:
        stylized_validation(manifest(*TRAINING, *rows), STYLES, 10)(read)
    return asked.value.args[0]


def test_stylized_references_choose_the_checkpoint_then_factual_then_training_ones(caplog):
    factual = ("b", "factual", "a cat", "val")
    assert validated(factual, ("b", "sad", "a sad cat", "val")) == [("b", "sad")]
    assert validated(factual, (None, "sad", "alas", "val")) == [("b", "factual")]
    assert caplog.messages == []
    assert validated(("c", "sad", "a sad cow", "test")) == [("a", "factual"), ("a", "sad")]
    assert "training photos choose the checkpoint" in caplog.text
