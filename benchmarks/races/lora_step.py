"""One step of SACO `best`: forward, backward and Adam, with the same examples and no dropout.

The baseline is given each row's pixels, as a data collator gives them. Ours reads the visual tokens
that the `features` stage stored once. Every repeat updates the weights, so the later losses agree
only if the gradients did.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn import functional as F

from benchmarks.races.race import Race, Run, params_with, photos, prepared_data, within
from benchmarks.races.untrained import DEVICE, PeftBaseline, stored_grids, untrained_best
from stylecap.hardware import autocast, compute_dtype, keep_freed_memory
from stylecap.lm.decoder import teacher_forcing
from stylecap.saco.batches import Batch
from stylecap.saco.losses import contrast
from stylecap.saco.mining import NONE
from stylecap.saco.train import SacoTraining
from stylecap.train.run import TrainingRun
from stylecap.train.step import TrainStep
from stylecap.vision.backbone import Backbone

RATE = 1e-4
DTYPE = compute_dtype("auto", DEVICE)


def set_up() -> tuple[SacoTraining, Batch, dict[str, Path]]:
    """The task, a batch with mined examples, and each photo's file."""
    keep_freed_memory()
    params = params_with("best")
    task = untrained_best(params)
    batch = next(b for b in task.plan(0, np.random.default_rng(0)).batches if b.examples)
    return task, batch, {photo.id: Path(params.data.root, photo.path) for photo in photos()}


def step_from_pixels() -> Run:
    task, batch, files = set_up()
    network, rows, saco = task.network, batch.needed().tolist(), task.saco
    baseline = PeftBaseline(network, network.features["size"])
    weights = [w for w in (*baseline.model.parameters(), *network.parameters()) if w.requires_grad]
    optimizer = torch.optim.AdamW(weights, lr=RATE, fused=True)
    place = np.vectorize(lambda row: NONE if row == NONE else rows.index(row))
    anchors, positives, negatives = (
        torch.tensor(place(part), device=DEVICE) for part in batch.examples or ()
    )
    names, styles = zip(*(task.requests[row] for row in rows), strict=True)

    def losses() -> dict[str, torch.Tensor]:
        encoded = baseline.encode([files[name] for name in names], styles)
        texts = [task.captions[row] for row in rows]
        tokens, targets, mask = teacher_forcing(texts, network.vocabulary.start, DEVICE)
        read = baseline.parts.text_model(
            inputs_embeds=baseline.embed(encoded, tokens), use_cache=False
        )
        states, own = read.last_hidden_state[:, -tokens.shape[1] :], np.s_[: len(batch)]
        logits = baseline.model.lm_head(states[own])[..., : len(network.vocabulary)]
        each = F.cross_entropy(logits.flatten(0, 1), targets[own].flatten(), reduction="none")
        vectors = encoded[:, :-1].mean(dim=1), encoded[:, -1], network.triplet_vectors(states, mask)
        visual, style, triplet = (
            contrast(v, anchors, positives, negatives, saco.tau) for v in vectors
        )
        caption = (each.view_as(mask[own]) * mask[own]).sum(dim=1) / mask[own].sum(dim=1)
        return {"caption": caption.mean(), "svc": visual + style, "stc": triplet}

    def run() -> dict[str, float]:
        with autocast(DEVICE, DTYPE):
            terms = losses()
        torch.stack([task.weights[name] * term for name, term in terms.items()]).sum().backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return {name: term.item() for name, term in terms.items()}

    return run


def our_step() -> Run:
    (task, batch, files), params = set_up(), params_with("best")
    names = list(dict.fromkeys(task.requests[row].photo for row in batch.needed()))
    backbone = Backbone(params.features, DEVICE)
    cells = backbone([backbone.crop(Image.open(files[name]).convert("RGB")) for name in names])
    task.grids = stored_grids(names, cells, params)
    task.network.to_train(DTYPE)
    run = TrainingRun("", params.training, DEVICE, DTYPE, Path(), Path())
    step = TrainStep(task, task.settings, run)
    return lambda: step(*next(step.load([batch])), step=0, rate=RATE)


def same_losses(expected: Any, found: Any) -> dict[str, float]:
    error = max(abs(found[name] - loss) for name, loss in expected.items())
    return within("loss error", error, 0.03 if torch.float32 == DTYPE else 0.2)


LORA_STEP = Race(
    "transformers and peft, from each row's pixels",
    "a step of SACO `best` on 16 captions and their mined examples",
    *(step_from_pixels, our_step, same_losses),
    must=2,
    aim=5,
    needs=(prepared_data,),
    warm_up=False,
)
