"""One step of SACO at the `cpu` size, with every triplet an anchor: forward, backward and Adam.

Both sides get the same positives and negatives, and no dropout, so their losses must agree.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from benchmarks.races.race import Race, Run, captions, cpu_params, within
from stylecap import paths
from stylecap.hardware import find_device, keep_freed_memory
from stylecap.lm.decoder import teacher_forcing
from stylecap.saco.batches import Batch, photo_and_style_numbers, with_examples
from stylecap.saco.index import indexed_triplets, load_object_index
from stylecap.saco.mining import Miner
from stylecap.saco.model import Saco
from stylecap.saco.train import SacoTraining
from stylecap.store.grids import Grids
from stylecap.train.run import TrainingRun
from stylecap.train.step import TrainStep

DEVICE = find_device("auto")
EPOCH = 3


def set_up() -> tuple[SacoTraining, Batch]:
    keep_freed_memory()
    torch.manual_seed(0)
    rows, params, rng = paths.INDEX_ROWS, cpu_params(), np.random.default_rng(0)
    triplets = indexed_triplets(captions(), rows)
    grids = Grids(paths.GRIDS)
    index = load_object_index(paths.LAST_INDEX, rows, triplets)
    network = Saco.untrained(params.saco.network, triplets, grids)
    settings = params.saco_train.model_copy(update={"contrast_weight": 1.0})
    task = SacoTraining(network, triplets, grids, index, None, params.saco, settings)  # type: ignore[arg-type]
    batch = task.batches(rng)[0]
    photos, styles = photo_and_style_numbers(triplets)
    miner = Miner(index, photos, styles, batch.rows, EPOCH, params.saco, rng)
    return task.to(DEVICE).eval(), with_examples(batch, batch.rows, miner)


def literal_step() -> Run:
    task, batch = set_up()
    network, saco, examples = task.network, task.saco, batch.examples
    assert examples is not None
    rows = np.column_stack(examples)  # [B, 10]
    optimizer = torch.optim.AdamW(task.parameters(), lr=0, fused=True)

    def contrast(vectors: Tensor) -> Tensor:
        vectors = vectors.unflatten(0, rows.shape)
        logits = F.cosine_similarity(vectors[:, :1], vectors[:, 1:], dim=2) / saco.tau
        return -logits.log_softmax(dim=1)[:, 0].mean()

    def run() -> dict[str, float]:
        requests = [task.requests[row] for row in rows.ravel().tolist()]
        grids = torch.from_numpy(task.grids.read([photo for photo, _ in requests])).to(DEVICE)
        styles = torch.tensor([network.styles.index(style) for _, style in requests], device=DEVICE)
        encoded = network.encoder(grids, torch.arange(len(grids), device=DEVICE), styles)
        texts = [task.captions[row] for row in rows.ravel().tolist()]
        tokens, targets, mask = teacher_forcing(texts, network.vocabulary.start, DEVICE)
        states = network.gpt2(tokens, encoder_hidden_states=encoded, use_cache=False)[0]
        own = np.s_[:: rows.shape[1]]
        logits = F.linear(states[own], network.gpt2.wte.weight).mT
        smoothing = task.settings.label_smoothing
        losses = F.cross_entropy(logits, targets[own], reduction="none", label_smoothing=smoothing)
        terms = {
            "caption": ((losses * mask[own]).sum(dim=1) / mask[own].sum(dim=1)).mean(),
            "svc": contrast(encoded[:, :-1].mean(dim=1)) + contrast(encoded[:, -1]),
            "stc": contrast(network.triplet_vectors(states, mask)),
        }
        (terms["caption"] + saco.alpha * terms["svc"] + saco.beta * terms["stc"]).backward()
        torch.nn.utils.clip_grad_norm_(task.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return {name: term.item() for name, term in terms.items()}

    return run


def our_step() -> Run:
    task, batch = set_up()
    run = TrainingRun("", cpu_params().training, DEVICE, torch.float32, Path(), Path())
    step = TrainStep(task, task.settings, run)
    return lambda: step(*next(step.load([batch])), step=0, rate=0)


def same_losses(expected: Any, found: Any) -> dict[str, float]:
    return within("loss error", max(abs(found[n] - loss) for n, loss in expected.items()), 1e-3)


SACO_STEP = Race(
    "the paper's literal step: 10 triplets encoded for each anchor",
    "a step on 80 anchors",
    *(literal_step, our_step, same_losses),
    must=2.5,
    aim=4,
)
