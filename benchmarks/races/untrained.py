"""SACO as it starts to train, for races that need no trained model, features or objects."""

import atexit
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from PIL import Image
from torch import Tensor

from benchmarks.races.race import captions, photos
from stylecap.config import Params
from stylecap.hardware import find_device
from stylecap.lm.pretrained import Base
from stylecap.saco.index import build_object_index, indexed_triplets, load_object_index
from stylecap.saco.model import Saco
from stylecap.saco.train import SacoTraining
from stylecap.store.grids import Grid, Grids, write_grids
from stylecap.store.manifest import Caption

DEVICE = find_device("auto")
PHOTOS, CLASSES = 200, 12


class RandomObjects:
    """Two classes for each photo. They decide which examples are mined, but not how many."""

    def classes(self, names: Sequence[str]) -> list[frozenset[str]]:
        rng = np.random.default_rng(0)
        found = {name: frozenset(map(str, rng.integers(CLASSES, size=2))) for name in names}
        return [found[name] for name in names]


def scratch_folder() -> Path:
    """It is deleted when this process ends."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def stored_grids(names: Sequence[str], cells: Grid, params: Params) -> Grids:
    path = scratch_folder() / "grid.h5"
    write_grids(path, names, [False] * len(names), 0, iter(cells), params.features.model_dump())
    return Grids(path)


def untrained_task(params: Params, rows: Sequence[Caption], shape: tuple[int, int]) -> SacoTraining:
    """On random features. `shape` is the cells and the width of a photo's."""
    torch.manual_seed(0)
    index, about = (scratch_folder() / name for name in ("objects.faiss", "rows.json"))
    build_object_index(rows, RandomObjects(), params.index, index, about)  # type: ignore[arg-type]
    triplets = indexed_triplets(rows, about)
    names = sorted({str(row.image) for row in triplets})
    grids = stored_grids(names, torch.rand(len(names), *shape).half().numpy(), params)
    network = Saco.untrained(params.saco.network, triplets, grids)
    indexed = load_object_index(index, about, triplets)
    task = SacoTraining(network, triplets, grids, indexed, None, params.saco, params.saco_train)  # type: ignore[arg-type]
    return task.to(DEVICE)


def untrained_best(params: Params) -> SacoTraining:
    """With small random LoRA updates, so that a side which left them out would differ."""
    names = {photo.id for photo in [p for p in photos() if p.split == "train"][:PHOTOS]}
    width = Base(params.features.backbone).config.text_config.hidden_size
    task = untrained_task(params, [row for row in captions() if row.image in names], (1, width))
    for name, weight in task.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=0.005)
    return task.eval()


class PeftBaseline:
    """The same SACO around transformers' own SmolVLM, with its adapter as peft applies it."""

    def __init__(self, network: Saco, side: int) -> None:
        assert network.base
        assert network.lm
        rank, self.network, self.side = network.settings.lora_rank or 0, network, side
        self.prompt = network.lm.prompt
        config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=r".*text_model.*_proj")
        self.model: Any = get_peft_model(network.base.network(), config).eval().to(DEVICE)
        self.parts = self.model.get_base_model().model
        self.parts.text_model.load_state_dict(network.lm.body.state_dict())
        network.lm = None

    def encode(self, files: Sequence[Path], styles: Sequence[str]) -> Tensor:
        """SACO's visual tokens and style token for each file: [files, cells + 1, width]."""
        size = self.side, self.side
        resized = [
            Image.open(f).convert("RGB").resize(size, Image.Resampling.BICUBIC) for f in files
        ]
        pixels = torch.from_numpy(np.array(resized)).to(DEVICE).permute(0, 3, 1, 2) / 127.5 - 1
        with torch.no_grad():
            cells = self.parts.connector(self.parts.vision_model(pixels).last_hidden_state)
        numbers = torch.tensor(list(map(self.network.styles.index, styles)), device=DEVICE)
        return self.network.encoder(cells, torch.arange(len(files), device=DEVICE), numbers)

    def embed(self, encoded: Tensor, tokens: Tensor) -> Tensor:
        """The prompt around `encoded`, and then `tokens`: [rows, length, width]."""
        table = self.model.get_input_embeddings()
        before, after = (
            table(tokens.new_tensor(part).expand(len(tokens), -1))
            for part in (self.prompt.before, self.prompt.after)
        )
        return torch.cat([before, encoded, after, table(tokens)], dim=1)
