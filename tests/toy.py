"""A data set and networks small enough to train in a second."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from stylecap.config import Params
from stylecap.store.grids import Grids, write_grids
from stylecap.store.manifest import Caption, Photo
from stylecap.store.objects import Detections, Objects, write_objects
from stylecap.store.params import load_params
from stylecap.train.run import TrainingRun

ROOT = Path(__file__).parents[1]
THINGS = ("dog", "boat", "horse", "kite")
PLACES = ("beach", "hill", "street")
ENDINGS = {"romantic": ", dreaming of sweet love", "humorous": " to impress the aliens"}
SMALL = {
    "saco.network": {"width": 16, "heads": 2, "feed_forward": 16, "encoder_layers": 1},
    "updown.network": {"embedding": 12, "hidden": 16, "attention": 8},
    "memcap.network": {"embedding": 12, "hidden": 16, "attention": 8},
    "baseline.network": {"embedding": 12, "hidden": 16, "attention": 8},
    "memcap.memory": {"slots": 6},
    "training": {"precision": "fp32"},
}


def params(**sections) -> Params:
    """The committed params, made small. `saco__network={...}` overrides keys of saco.network."""
    values = load_params(ROOT / "params.yaml").model_dump()
    for name, changes in [*SMALL.items(), *sections.items()]:
        section = values
        for key in name.replace("__", ".").split("."):
            section = section[key]
        section.update(changes)
    return Params(**values)


def run(folder, seconds=60, dtype=torch.float32, **training) -> TrainingRun:
    torch.manual_seed(0)
    settings, cpu = params(training=training).training, torch.device("cpu")
    return TrainingRun(
        "toy", settings, cpu, dtype, folder / "checkpoint.npz", folder / "curves", seconds
    )


@dataclass
class Data:
    folder: Path
    photos: list[Photo]
    captions: list[Caption]
    things: dict[str, str]
    grids: Grids
    objects: Objects


def data(folder, count=36) -> Data:
    """Photos whose grids tell their thing and place, with two factual and two stylized captions."""
    rng = np.random.default_rng(0)
    looks = {name: rng.normal(size=8) for name in THINGS + PLACES}
    photos, captions, things, grids, found = [], [], {}, [], []
    for n in range(count):
        thing, place, name = THINGS[n % 4], PLACES[n % 3], f"{n:02}.jpg"
        split = "train" if n < count - 12 else "val" if n < count - 6 else "test"
        plain = f"a {thing} is on the {place}"
        texts = [("factual", plain), ("factual", f"the {thing} stands near a {place}")]
        texts += [(style, plain + ending) for style, ending in ENDINGS.items()]
        for style, text in texts:
            captions.append(Caption(f"c{len(captions)}", name, style, text, split, "toy"))
        photos.append(Photo(name, name, f"{n:064}", split, "toy"))
        things[name] = thing
        grid = np.concatenate([looks[thing], looks[place]]) + 0.1 * rng.normal(size=(49, 16))
        grids.append(grid.astype(np.float16))
        tags = [thing, place][: 2 * (n != 0)]  # the first photo has no objects
        found.append(Detections(tags, np.ones(len(tags)), np.zeros((len(tags), 4)), grids[-1][:3]))
    ids, made = list(things), params().features.model_dump()
    write_grids(folder / "grid.h5", ids, [False] * count, 0, iter(grids), made)
    write_objects(folder / "objects.h5", ids, found, 4, {})
    files = Grids(folder / "grid.h5"), Objects(folder / "objects.h5")
    return Data(folder, photos, captions, things, *files)


def same_weights(one, other) -> bool:
    ours, theirs = one.state_dict(), other.state_dict()
    return ours.keys() == theirs.keys() and all(torch.equal(ours[k], theirs[k]) for k in ours)


def log_probability(decoder, row, caption) -> torch.Tensor:
    """Of each of a caption's tokens, read with no other row and no padding beside it."""
    tokens = torch.tensor([[decoder.vocabulary.start, *caption[:-1]]], device=decoder.device)
    logits = decoder.logits(
        tokens.new_tensor([row]), tokens, torch.ones_like(tokens, dtype=torch.bool)
    )
    return logits.log_softmax(dim=1)[range(len(caption)), caption]
