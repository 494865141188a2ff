"""What only a GPU can show. Run them with `pytest -m gpu`."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from stylecap.compat.continuations import ContinuationSampler
from stylecap.decode.candidates import sample_candidates
from stylecap.decode.search import beam_search
from stylecap.errors import StylecapError
from stylecap.hardware import pinned, within_memory
from stylecap.saco.model import Saco
from stylecap.saco.retrieval import Searcher, trade_off
from stylecap.store.vector_index import connect
from stylecap.train.loop import train
from stylecap.train.validation import stylized_validation
from stylecap.vision.backbone import Backbone
from tests import toy
from tests.saco.test_equations import make_task, plan
from tests.saco.test_retrieval import World
from tests.vision.samples import feature_settings

pytestmark = pytest.mark.gpu

CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)


def test_features_are_the_cpus():
    photo = Image.effect_noise((224, 224), 60).convert("RGB")
    ours, theirs = (Backbone(feature_settings(), d)([photo]).astype(float) for d in (GPU, CPU))
    assert np.linalg.norm(ours - theirs) < 0.01 * np.linalg.norm(theirs)


def test_fused_attention_gives_the_cpus_losses(toy_data):
    task = make_task(toy_data)
    batch = plan(task, 1).batches[0]
    expected = task(batch)
    found = task.to(GPU)(task.load(batch, GPU))
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3, check_device=False)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_model_learns_in_16_bits_and_then_writes_the_same_on_a_cpu(toy_data, tmp_path, dtype):
    task = make_task(toy_data, saco_train={"epochs": 8, "micro_batch": 8})
    task.validation = stylized_validation(toy_data.captions, task.network.styles, 12)
    progress = train(task, task.settings, replace(toy.run(tmp_path, dtype=dtype), device=GPU))
    losses = [point["train/caption"] for _, point in progress.points if "train/caption" in point]
    assert losses[-1] < 0.9 * losses[0]
    task.network.save(tmp_path / "model")
    requests, search = task.requests[:8], toy.params().generate.saco
    decoders = (
        n.read(requests, toy_data.grids.of(requests))
        for n in (task.network, Saco.load(tmp_path / "model"))
    )
    on_gpu, on_cpu = (beam_search(decoder, search) for decoder in decoders)
    assert on_gpu == on_cpu


def test_continuations_are_the_cpus(toy_data):
    task = make_task(toy_data)
    requests, prefixes = task.requests[:4], [(3, 4), (5,), (3, 4), (6, 5, 4)] * 2

    def continuations(device):
        decoder = task.network.eval().to(device).read(requests, toy_data.grids.of(requests))
        sampler = ContinuationSampler(decoder, 6, 0.7, prefixes)
        return [each.texts for each in sample_candidates(sampler, ["a", "b", "c", "d"], 2)]

    assert continuations(GPU) == continuations(CPU)


def test_faiss_finds_the_exact_best_on_the_gpu():
    if not connect().gpus():
        pytest.skip("needs faiss-gpu: make install-gpu")
    world = World()
    search = Searcher(world.index, trade_off(0.9, 0.5, 3), world.rows, gpu=0)
    scores, _ = search(world.rows, 10, world.rng)
    np.testing.assert_allclose(scores, -np.sort(-world.literal(3))[:, :10], atol=1e-3)


def test_batches_are_pinned_and_too_large_a_one_is_explained():
    assert torch.from_numpy(pinned(np.ones(9, np.float16), GPU)).is_pinned()
    with pytest.raises(StylecapError, match="the GPU ran out of memory: x"), within_memory("x"):
        torch.empty(2**44, dtype=torch.uint8, device=GPU)
