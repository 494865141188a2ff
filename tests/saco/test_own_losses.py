"""The examples of docs/extending.md, and what a loss of one's own can see."""

import re
from pathlib import Path
from types import ModuleType

import pytest
import torch

from stylecap.errors import StylecapError
from stylecap.saco import own_losses
from stylecap.saco.train import SacoTraining
from stylecap.train.checkpoint import copy_weights
from stylecap.train.step import TrainStep
from tests import toy
from tests.saco.test_equations import make_task, plan
from tests.saco.test_learning import trained

PAGE = (toy.ROOT / "docs/extending.md").read_text()
RELEASED = Path(__file__).with_name("released_own_losses.txt").read_text()

# Each part of this loss is the first two captions' cross-entropy, reached in another way.
IN_RELEASED_WORDS = """

from stylecap.training.likelihood import caption_loss


def mine(seen: Pass) -> Tensor:
    decoder, _, pairs, forced, states = Pass(*seen).first(2)
    assert states.equal(seen.first(2).states) and isinstance(seen.forced, Forced)
    tokens, targets, real = Forced(tokens=forced.tokens, targets=forced.targets, real=forced.real)
    assert not seen.forced._replace(real=~seen.forced.real).real[0, 0]
    cursor = decoder.cursor()
    cursor.keep(pairs)
    stepped = [cursor.step(column) for column in tokens.T]
    each = [
        decoder.logits(pairs, tokens, real=real),
        decoder.logits_of(states, pairs, real=real),
        decoder.logits_of(decoder.states(pairs, tokens, real=real), pairs, real),
        states.new_tensor([step.tolist() for step in stepped]).transpose(0, 1)[real],
    ]
    mine.parts = [caption_loss(logits, targets, real=real, label_smoothing=0) for logits in each]
    return sum(mine.parts)
"""


def add(monkeypatch, name, code=None):
    """As if the code, or the page's example of that name, were in own_losses.py."""
    code = code or re.search(rf"```python\n((def|class) {name}.*?)```", PAGE, re.DOTALL)[1]
    defined = dict(vars(own_losses))
    exec(code, defined)
    monkeypatch.setattr(own_losses, name, defined[name], raising=False)
    return defined[name]


def test_the_docs_new_loss_is_one_function_and_one_weight(toy_data, monkeypatch):
    with pytest.raises(StylecapError, match="`small_states` is not a function there"):
        make_task(toy_data, saco={"losses": {"small_states": 0.1}})
    add(monkeypatch, "small_states")
    task = make_task(toy_data, saco={"losses": {"small_states": 0.1}})
    assert task.weights["small_states"] == 0.1
    assert task(plan(task, 0).batches[0])["small_states"].requires_grad


def test_a_loss_sees_its_rows_the_epoch_and_the_mined_examples(toy_data, monkeypatch):
    code = "def spy(seen):\n    spy.seen = seen\n    return seen.states.mean()"
    spy, off = add(monkeypatch, "spy", code), {"alpha": 0, "beta": 0, "losses": {"spy": 1}}
    task = make_task(toy_data, saco=off)
    task(batch := plan(task, 2).batches[0])
    seen = spy.seen
    assert [*zip(seen.photos, seen.styles, strict=True)] == [task.requests[r] for r in batch.rows]
    assert [task.network.styles[number] for number in seen.style_ids] == list(seen.styles)
    assert (seen.epoch, seen.mined) == (2, None)
    decoder, encoded, pairs, forced, states = seen  # as a released loss may unpack it
    assert (decoder, len(pairs), len(states)) == (seen.decoder, len(batch), len(batch))
    assert encoded is seen.encoded
    assert forced.mask[:3].equal(seen._replace(states=-states).first(3).forced.mask)

    spy.needs_examples = True
    task = make_task(toy_data, saco=off)
    task(batch := plan(task, 2).batches[0])
    whole, _, positives, _ = spy.seen.mined
    expected = [task.requests[row].photo for row in batch.examples.positives]
    assert [whole.photos[row] for row in positives] == expected
    assert spy.seen.epoch == whole.epoch == 2
    assert spy.seen.mined.outputs is spy.seen.mined.seen is whole


@pytest.mark.parametrize("pretrained", [None, "llama"])
def test_a_copy_of_the_released_file_still_works_with_a_function_added(
    toy_data, bases, monkeypatch, pretrained
):
    module = ModuleType(own_losses.__name__)
    exec(RELEASED + IN_RELEASED_WORDS, vars(module))
    monkeypatch.setattr("stylecap.saco.losses.own_losses", module)
    network = {"pretrained": bases.get(pretrained)}
    task = make_task(toy_data, saco={"losses": {"mine": 0.5}}, saco__network=network)
    batch = plan(task, 0).batches[0]
    expected = task(batch[:2])["caption"]
    assert task(batch)["mine"].requires_grad
    torch.testing.assert_close(module.mine.parts, [expected] * 4, atol=1e-4, rtol=1e-4)


def test_the_docs_style_contrast_learns_its_head(toy_data, tmp_path, monkeypatch):
    add(monkeypatch, "StyleContrast")
    task = make_task(toy_data, saco={"alpha": 0, "beta": 0, "losses": {"StyleContrast": 1}})
    step, before = TrainStep(task, task.settings, toy.run(tmp_path)), copy_weights(task)
    ((batch, parts),) = step.load(plan(task, 0).batches[:1])
    losses = [step(batch, parts, n, 0.01)["StyleContrast"] for n in range(8)]
    assert losses[-1] < losses[0] - 0.3
    (name,) = (name for name in before if name.endswith("head.0.weight"))
    assert not torch.equal(before[name], copy_weights(task)[name])


def test_a_losses_parameters_outlive_a_kill_and_stay_out_of_the_model(
    toy_data, tmp_path, monkeypatch
):
    add(monkeypatch, "StyleContrast")
    own, steps = {"losses": {"StyleContrast": 1}}, iter(range(5))

    def dies(*_):
        if next(steps, None) is None:
            raise KeyboardInterrupt

    whole = trained(toy_data, tmp_path / "whole", 1, saco=own)
    with monkeypatch.context() as patched:
        patched.setattr(SacoTraining, "after_step", dies)
        with pytest.raises(KeyboardInterrupt):
            trained(toy_data, tmp_path / "killed", 1, seconds=0, saco=own)
    assert toy.same_weights(whole, trained(toy_data, tmp_path / "killed", 1, saco=own))
    assert not any("head" in name for name in whole.state_dict())
