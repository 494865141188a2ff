"""A race's check must refuse two sides that did different work."""

import pytest

from benchmarks import speed
from benchmarks.races.voice_caption import Captions
from benchmarks.races.writer import Written
from stylecap.errors import StylecapError
from stylecap.lm.completion import Line


def voice(description, tokens):
    return Captions({"a": description}, {"a": "Oh, a dog!"}, [Line("", 0, tokens, True)] * 6)


@pytest.mark.parametrize(
    ("name", "one", "other"),
    [
        ("voice_caption", voice("A dog runs.", 20), voice("Two men sit.", 20)),
        ("voice_caption", voice("A dog runs.", 20), voice("A dog runs.", 5)),
        ("writer", Written([20, 22], [-1.0]), Written([20, 22], [-2.0])),
        ("writer", Written([20, 22], [-1.0]), Written([10, 12], [-1.0])),
        ("best_caption", {"a": "A dog"}, {"a": "A cat"}),
        ("lora_step", {"caption": 3.0}, {"caption": 3.3}),
        ("busy_machine", [3.0, 2.0], [3.0, 2.1]),
    ],
)
def test_a_check_passes_equal_work_and_refuses_other_work(name, one, other):
    check = speed.find_race(name).check
    assert not any(check(one, one).values())
    with pytest.raises(SystemExit, match="the two sides differ"):
        check(one, other)


def test_the_writer_race_says_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    messages = []
    for require in speed.find_race("writer").needs:
        with pytest.raises(StylecapError) as caught:
            require()
        messages.append(str(caught.value))
    assert "dvc repro prepare" in messages[0]
    assert "llama-server" in messages[1]
