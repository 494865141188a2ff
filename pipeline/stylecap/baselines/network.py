"""A baseline's network, and its folder on disk."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn

from stylecap.baselines.lstms import ShowAttTell, ShowTell
from stylecap.baselines.settings import Kind
from stylecap.store.grids import GridBatch
from stylecap.store.models import VOCABULARY, load_weights, read_config, write_model
from stylecap.store.results import Request
from stylecap.text.vocabulary import Vocabulary
from stylecap.updown.lstm import LstmDecoder, TopDownLstm
from stylecap.updown.network import Projection
from stylecap.updown.settings import LstmSettings

CARD = """\
# `{kind}` baseline

Writes a caption for a photo in a chosen style, with an LSTM that is told the style at every word,
after Shuster et al., "Engaging Image Captioning via Personality" (2019).

- Styles: {styles}
- Image features: `{backbone}`

The terms of the training data, and of the model named here, apply to this one.
"""


class Baseline(nn.Module):
    def __init__(
        self,
        kind: Kind,
        settings: LstmSettings,
        vocabulary: Vocabulary,
        styles: Sequence[str],
        features: Mapping[str, Any],
        feature_width: int,
    ) -> None:
        super().__init__()
        self.kind, self.settings, self.vocabulary = kind, settings, vocabulary
        self.styles, self.features, self.feature_width = list(styles), features, feature_width
        self.project = Projection(settings, feature_width)
        self.style = nn.Embedding(len(styles), settings.embedding)
        self.lstm: ShowTell | ShowAttTell | TopDownLstm
        if kind == "updown":
            self.lstm = TopDownLstm(settings, vocabulary, settings.hidden, settings.embedding)
        else:
            self.lstm = (ShowTell if kind == "showtell" else ShowAttTell)(settings, vocabulary)

    def read(self, requests: Sequence[Request], grids: GridBatch) -> LstmDecoder:
        device = self.style.weight.device
        photos = torch.tensor(grids.rows_of(requests), device=device)
        style = self.style(torch.tensor([self.styles.index(s) for _, s in requests]).to(photos))
        stacked = torch.from_numpy(grids.cells).to(device, non_blocking=True)
        cells = self.project(stacked).index_select(0, photos)  # [requests, 49, hidden]
        if not isinstance(self.lstm, TopDownLstm):
            return self.lstm.read(cells, style)
        real = torch.ones_like(cells[..., 0], dtype=torch.bool)
        return self.lstm.read(cells, real, context=torch.cat([cells.mean(dim=1), style], dim=1))

    def save(self, folder: Path) -> None:
        config = {
            "kind": self.kind,
            "styles": self.styles,
            "network": self.settings.model_dump(),
            "features": self.features,
            "feature_width": self.feature_width,
        }
        styles, backbone = "; ".join(self.styles), self.features["backbone"]
        self.vocabulary.save(folder / VOCABULARY)
        card = CARD.format(kind=self.kind, styles=styles, backbone=backbone)
        write_model(folder, "baseline", self, config, card)

    @classmethod
    def load(cls, folder: Path) -> "Baseline":
        config = read_config(folder, "baseline")
        network = cls(
            config["kind"],
            LstmSettings(**config["network"]),
            Vocabulary.load(folder / VOCABULARY),
            config["styles"],
            config["features"],
            config["feature_width"],
        )
        load_weights(folder, network)
        return network.eval()
