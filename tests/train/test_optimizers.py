import pytest
import torch
from transformers import get_linear_schedule_with_warmup

from stylecap.train.optimizers import Muon, learning_rate, optimizers_for
from tests.train.test_loop import SETTINGS


def test_the_schedule_is_transformers_own_one_step_into_the_warm_up():
    settings = SETTINGS.model_copy(update={"epochs": 10})
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1)
    (factor,) = get_linear_schedule_with_warmup(optimizer, 10, 100).lr_lambdas
    expected = [0.05 * factor(step + (step < 10)) for step in range(100)]
    assert [learning_rate(settings, step, 10) for step in range(100)] == pytest.approx(expected)


def test_memcaps_schedule_falls_by_a_fifth_every_ten_epochs():
    settings = SETTINGS.model_copy(update={"epochs": 30, "warmup": 0, "decay": "stepped"})
    rates = [learning_rate(settings, step, 5) for step in (0, 49, 50, 100)]
    assert rates == pytest.approx([0.05, 0.05, 0.04, 0.032])


def test_muon_takes_the_hidden_layers_and_adamw_all_else():
    hidden = torch.nn.Linear(8, 16)
    network = torch.nn.Sequential(torch.nn.Embedding(9, 8), hidden, torch.nn.Linear(16, 1))
    settings = SETTINGS.model_copy(update={"optimizer": "muon"})
    adam, muon = optimizers_for(network, settings, torch.float32)
    assert muon.param_groups[0]["params"] == [hidden.weight]
    assert [len(group["params"]) for group in adam.param_groups] == [2, 2]
    assert len(optimizers_for(network, SETTINGS, torch.float32)) == 1


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
@pytest.mark.parametrize(("dtype", "error"), [(torch.bfloat16, 1e-5), (torch.float32, 0.05)])
def test_muon_moves_a_matrix_as_torchs_does(shape, dtype, error):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    muon = Muon([ours], 0.1, dtype)
    muon.param_groups[0]["lr"] = 0.02
    reference = torch.optim.Muon([theirs], 0.02, 0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(4):
        ours.grad = torch.randn(shape)
        theirs.grad = ours.grad.clone()
        muon.step()
        reference.step()
    assert (ours - theirs).norm() < error * (theirs - start).norm()
