"""Up-Down (Anderson et al., 2018), the factual captioner that describes photos for MemCap.

It attends to a photo's regions where the detector gives them, and else to its grid.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.config import LstmSettings, Reads
from stylecap.lm.lstm import LstmDecoder, TopDownLstm
from stylecap.store.grids import Grids
from stylecap.store.manifest import FACTUAL
from stylecap.store.models import VOCABULARY, load_weights, read_config, write_model
from stylecap.store.objects import Objects
from stylecap.text.vocabulary import Vocabulary

CARD = """\
# Up-Down captioner

Writes a factual caption for a photo, by the method of Anderson et al., "Bottom-Up and Top-Down
Attention for Image Captioning and Visual Question Answering" (2018). MemCap parses that caption
into the photo's scene graph. `config.json` names the pretrained model whose features it reads.

The terms of the training data, and of that model, apply to this one.
"""


class ImageFeatures(NamedTuple):
    vectors: NDArray[np.float16]  # [photos, K, width]
    counts: NDArray[np.int32]  # [photos]: how many of the K are not padding


def grid_features(vectors: NDArray[np.float16]) -> ImageFeatures:
    """Grids have no padding."""
    return ImageFeatures(vectors, np.full(len(vectors), vectors.shape[1], np.int32))


class FeatureReader:
    """Reads the stored grids or regions of photos."""

    def __init__(self, folder: Path, reads: Reads) -> None:
        """`folder` is the output of the stage that `reads` names."""
        self.file = (
            Grids(folder / "grid.h5") if reads == "features" else Objects(folder / "objects.h5")
        )
        self.source = {"reads": reads, "settings": self.file.settings}
        self.width: int = self.read(self.file.ids[:1]).vectors.shape[2]

    def read(self, photos: Sequence[str], crop_seed: int | None = None) -> ImageFeatures:
        if isinstance(self.file, Grids):
            return grid_features(self.file.read(photos, crop_seed))
        return ImageFeatures(*self.file.regions(photos))


class Projection(nn.Module):
    """Standardises each photo's vectors, and maps them to the LSTMs' width."""

    def __init__(self, settings: LstmSettings, width: int) -> None:
        super().__init__()
        self.linear, self.dropout = nn.Linear(width, settings.hidden), nn.Dropout(settings.dropout)

    def forward(self, vectors: Tensor) -> Tensor:  # [photos, K, width]
        return self.dropout(self.linear(F.layer_norm(vectors.float(), vectors.shape[1:])).relu())


class UpDown(nn.Module):
    def __init__(
        self, settings: LstmSettings, vocabulary: Vocabulary, source: Mapping[str, Any], width: int
    ) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        self.source, self.width = source, width  # how its inputs are made
        self.project = Projection(settings, width)
        self.lstm = TopDownLstm(settings, vocabulary, settings.hidden)

    def read(self, features: ImageFeatures) -> LstmDecoder:
        device = self.lstm.w_o.weight.device
        vectors, counts = (torch.from_numpy(x).to(device, non_blocking=True) for x in features)
        # A photo in which nothing was found still attends to one empty region.
        mask = torch.arange(vectors.shape[1], device=device) < counts.clamp(min=1)[:, None]
        return self.lstm.read(self.project(vectors), mask)

    def save(self, folder: Path) -> None:
        config = {
            "styles": [FACTUAL],
            "network": self.settings.model_dump(),
            "source": self.source,
            "width": self.width,
        }
        self.vocabulary.save(folder / VOCABULARY)
        write_model(folder, "updown", self, config, CARD)

    @classmethod
    def load(cls, folder: Path) -> "UpDown":
        config, vocabulary = read_config(folder, "updown"), Vocabulary.load(folder / VOCABULARY)
        settings = LstmSettings(**config["network"])
        network = cls(settings, vocabulary, config["source"], config["width"])
        load_weights(folder, network)
        return network.eval()
