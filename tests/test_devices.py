"""What would go wrong only on a GPU, shown without one, on stand-ins for the card."""

import faiss
import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode

from stylecap import hardware
from stylecap.compat.copying import Pointer
from stylecap.errors import StylecapError, UnavailableError
from stylecap.hardware import find_device, within_memory
from stylecap.lm.lstm import retentive_cell
from stylecap.saco.retrieval import Searcher, TripletIndex, trade_off
from stylecap.store import faiss_calls
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.vocabulary import Vocabulary
from stylecap.ui.cli import doctor

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def card(monkeypatch):
    def insert(capability, builds=CUDA_13):
        answers = {
            "is_available": True,
            "device_count": 1,
            "get_device_name": "Card",
            "get_device_capability": capability,
            "get_arch_list": builds,
        }
        for name, answer in answers.items():
            monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)

    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    monkeypatch.setattr(doctor, "has_gpu_driver", lambda: True)
    hardware._warn_once.cache_clear()
    return insert


@pytest.mark.parametrize(
    ("capability", "builds"),
    [
        ((7, 5), CUDA_13),
        ((8, 9), CUDA_13),
        ((13, 0), CUDA_13),
        ((6, 1), ["sm_60"]),
        ((9, 0), ["sm_90a"]),
        ((9, 4), ["gfx942"]),
    ],
)
def test_a_card_with_kernels_is_taken_and_computes_fp32_in_full(card, capability, builds):
    card(capability, builds)
    assert find_device("auto") == torch.device("cuda", 0)
    assert not torch.backends.cudnn.allow_tf32
    assert doctor._gpu(True).status == "ok"


@pytest.mark.parametrize(
    ("capability", "builds"), [((7, 0), CUDA_13), ((6, 1), CUDA_13), ((12, 0), ["sm_80", "sm_90"])]
)
def test_a_card_without_kernels_is_passed_over_or_refused(card, monkeypatch, capability, builds):
    card(capability, builds)
    warnings = []
    monkeypatch.setattr(hardware.log, "warning", lambda _, text: warnings.append(text))
    assert find_device("auto") == find_device("auto") == torch.device("cpu")
    assert ["no kernels for the Card" in text for text in warnings] == [True]
    with pytest.raises(UnavailableError, match=r"no kernels .*`make install-gpu`"):
        find_device("cuda")
    found = doctor._gpu(True)
    assert (found.status, "no kernels" in found.detail) == ("missing", True)


def test_cudas_autocast_leaves_the_cell_state_in_float32():
    def state_of(make):
        with FakeTensorMode(), torch.device("cuda"), torch.no_grad():
            cell, x = make(4, 4), torch.zeros(2, 4)
            torch.set_autocast_enabled("cuda", True)
            try:
                return cell(x, (x, x))[1].dtype
            finally:
                torch.set_autocast_enabled("cuda", False)

    assert state_of(torch.nn.LSTMCell) == torch.float16
    assert state_of(retentive_cell) == torch.float32


def test_the_pointers_lstm_is_in_training_mode_whenever_a_gradient_may_follow():
    vocabulary = Vocabulary.of_corpus(["a dog runs"], 1)
    pointer, modes = Pointer(4, 4, vocabulary).eval(), []
    pointer.reader.register_forward_pre_hook(lambda lstm, _: modes.append(lstm.training))
    graphs, embedding = [SceneGraph(words=("a", "dog"))], torch.randn(len(vocabulary), 4)
    tracked = pointer.read(graphs, embedding)[1].vectors
    with torch.no_grad():
        torch.testing.assert_close(pointer.read(graphs, embedding)[1].vectors, tracked)
    assert modes == [True, False]


def test_faiss_takes_only_the_gpu_that_it_is_given_with_one_small_scratch(monkeypatch):
    scratches, copies = [], []

    class Resources:
        setTempMemory = scratches.append

    def to_gpu(_, gpu, index):
        copies.append(gpu)
        return index

    monkeypatch.setattr("stylecap.saco.retrieval.connect", faiss_calls.Faiss)
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: 4)
    monkeypatch.setattr(faiss, "StandardGpuResources", Resources, raising=False)
    monkeypatch.setattr(faiss, "index_cpu_to_gpu", to_gpu, raising=False)
    index = TripletIndex.of_objects([frozenset("a")] * 3, ["a"], np.random.default_rng(0))
    for gpu in (None, 2, 2):
        Searcher(index, trade_off(0.9, 0.5, 0), np.arange(3), gpu=gpu)
    faiss_calls._resources.cache_clear()
    assert (copies, scratches) == ([2, 2], [256 * 2**20])


def test_faiss_running_out_of_memory_is_explained():
    said = "StandardGpuResources: alloc fail type FlatData (cudaMalloc error out of memory [2])"
    with pytest.raises(StylecapError, match="the GPU ran out of memory: x"), within_memory("x"):
        raise RuntimeError(said)
