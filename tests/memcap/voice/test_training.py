import re
from dataclasses import replace

import numpy as np
import pytest
import torch

from stylecap.lm.completion import Branch
from stylecap.lm.pretrained import Base
from stylecap.memcap.voice.decompose import decompose, lines_by_style
from stylecap.memcap.voice.model import Voice, prompt_for
from stylecap.memcap.voice.pairs import Pair
from stylecap.memcap.voice.train import WriterTraining, neighbourhoods, train_writer
from stylecap.train.run import resumable
from tests import toy

CPU = torch.device("cpu")
PAIRS = [Pair("odd", f" a {thing}".strip(), f"the {thing} stands") for thing in toy.THINGS]


@pytest.fixture(scope="module")
def voice(parts):
    return Voice.of(PAIRS, parts.model_copy(update={"lora_rank": 8, "precision": "fp32"}), CPU)


def test_only_the_lines_and_their_ends_are_learnt(voice):
    task = WriterTraining(voice, toy.params().memcap_train)
    ids, marks = task.encode(PAIRS[:2])
    learnt = [token for token, mark in zip(ids, marks, strict=True) if mark]
    assert task.vocabulary._tokenizer.decode(learnt) == f" {PAIRS[0].line}\n {PAIRS[1].line}\n"
    logits = task.network(torch.tensor([ids])).logits[0, :-1]
    losses = torch.nn.functional.cross_entropy(logits, torch.tensor(ids[1:]), reduction="none")
    expected = losses[torch.tensor(marks[1:]).bool()].mean()
    torch.testing.assert_close(task([PAIRS[:2], PAIRS[:2]])["line"], expected)


def test_an_epoch_holds_each_pair_once_among_its_neighbours():
    vectors = np.eye(3, dtype=np.float32)[[0, 1, 2, 0, 1, 2]]
    groups = neighbourhoods(vectors, 2, np.random.default_rng(0))
    assert sorted(map(sorted, groups)) == [[0, 3], [1, 4], [2, 5]]


def test_the_adapter_learns_and_opens_as_its_card_says(voice, tmp_path, cache, capsys):
    voice.save(start := tmp_path / "start")
    params = toy.params(
        memcap_train={"epochs": 25, "learning_rate": 0.03}, training={"precision": "fp32"}
    )
    with resumable(tmp_path / "curves", params.training, "cpu", [], []) as run:
        train_writer(start, tmp_path / "model", params.memcap_train, run)
    trained = Voice.load(tmp_path / "model", CPU)
    prompt = voice.completer.vocabulary.encode_as_is(prompt_for("odd", [], PAIRS[0].content))
    before, after = (
        each.completer.complete([prompt[:-1]], [Branch(0, prompt[-1:])], 8)[0].text
        for each in (voice, trained)
    )
    assert after.startswith("the ")
    assert not before.startswith("the ")

    card = (tmp_path / "model/README.md").read_text()
    code = re.findall(r"```python\n(.*?)```", card, re.DOTALL)[1]
    capsys.readouterr()
    exec(code.replace("PATH/TO/THIS/FOLDER", str(tmp_path / "model")), {})
    assert capsys.readouterr().out.startswith(" the ")


def test_contents_are_cached_by_line(voice, script, cache):
    base, script.rounds = Base(voice.base.name), [["A dog runs.", "Cut…"]]
    lines = {"odd": ["Yo!", "Ahoy there!"]}
    expected = [Pair("odd", "A dog runs.", "Yo!"), Pair("odd", "Ahoy there!", "Ahoy there!")]
    assert decompose(lines, base, lambda: voice.completer, "cpu") == expected
    assert script.prompts[0].endswith("\n\nStyled: Yo!\nPlain:")
    assert decompose(lines, base, pytest.fail, "cpu") == expected


def test_the_lines_are_training_text_whatever_photo_they_came_with(toy_data):
    captions = toy_data.captions
    lines = lines_by_style(captions, ["romantic"], 5)
    unpaired = [replace(c, image=None, id="") for c in captions[::-1] if c.split == "train"]
    assert lines == lines_by_style([c for c in unpaired if c.style != "factual"], ["romantic"], 5)
    assert 1 <= len(lines["romantic"]) <= 5
