"""The style-conditioned baselines: Show and Tell, Show, Attend and Tell, and Up-Down.

Each is given the style's vector with every word, as `EncoderOutputs.context`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from stylecap.baselines.updown import Projection
from stylecap.config import Kind, LstmSettings
from stylecap.lm.lstm import (
    Attention,
    EncoderOutputs,
    Lstm,
    LstmDecoder,
    LstmState,
    TopDownLstm,
    retentive_cell,
)
from stylecap.store.grids import GridBatch
from stylecap.store.manifest import Request
from stylecap.store.models import VOCABULARY, load_weights, read_config, write_model
from stylecap.text.vocabulary import Vocabulary

CARD = """\
# `{kind}` baseline

Writes a caption for a photo in a chosen style, with an LSTM that is told the style at every word,
after Shuster et al., "Engaging Image Captioning via Personality" (2019).

- Styles: {styles}
- Image features: `{backbone}`

The terms of the training data, and of the model named here, apply to this one.
"""


class ShowTell(Lstm):
    """Vinyals et al. (2015): the photo is the LSTM's first input, and is not seen again."""

    def __init__(self, settings: LstmSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.as_word = nn.Sequential(
            nn.Linear(settings.hidden, settings.embedding), nn.LayerNorm(settings.embedding)
        )
        self.cell = retentive_cell(2 * settings.embedding, settings.hidden)

    def read(self, cells: Tensor, style: Tensor) -> LstmDecoder:
        encoded = EncoderOutputs(
            cells[:, :0], cells[:, :0], cells[:, :0, 0], style
        )  # nothing to attend to
        photo = self.as_word(cells.mean(dim=1))
        return LstmDecoder(self, encoded, self(photo, encoded, self.zero_state(len(cells))))

    def forward(self, words: Tensor, encoded: EncoderOutputs, state: LstmState) -> LstmState:
        h, c = self.cell(torch.cat([words, encoded.context], dim=1), (state.h2, state.c2))
        return state._replace(h2=h, c2=c)


class ShowAttTell(Lstm):
    """Xu et al. (2015): the last state chooses the cells that go in with the next word."""

    def __init__(self, settings: LstmSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.attention = Attention(settings, settings.hidden)
        self.first_state = nn.Linear(settings.hidden, 2 * settings.hidden)
        self.cell = retentive_cell(2 * settings.embedding + settings.hidden, settings.hidden)

    def read(self, cells: Tensor, style: Tensor) -> LstmDecoder:
        h, c = self.first_state(cells.mean(dim=1)).float().tanh().chunk(2, dim=1)
        encoded = self.attention.prepare(
            cells, torch.ones_like(cells[..., 0], dtype=torch.bool), style
        )
        return LstmDecoder(self, encoded, self.zero_state(len(cells))._replace(h2=h, c2=c))

    def forward(self, words: Tensor, encoded: EncoderOutputs, state: LstmState) -> LstmState:
        x = torch.cat([words, encoded.context, self.attention(encoded, state.h2)], dim=1)
        h, c = self.cell(x, (state.h2, state.c2))
        return state._replace(h2=h, c2=c)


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
        mask = torch.ones_like(cells[..., 0], dtype=torch.bool)
        return self.lstm.read(cells, mask, context=torch.cat([cells.mean(dim=1), style], dim=1))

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
