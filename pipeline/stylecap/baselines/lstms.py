"""The one-layer decoders. `items.context` is the style's vector, which joins every word."""

import torch
from torch import Tensor, nn

from stylecap.text.vocabulary import Vocabulary
from stylecap.updown.lstm import Attention, Items, Lstm, LstmDecoder, State, retentive_cell
from stylecap.updown.settings import LstmSettings


class ShowTell(Lstm):
    """Vinyals et al. (2015): the photo is the LSTM's first input, and is not seen again."""

    def __init__(self, settings: LstmSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.as_word = nn.Sequential(
            nn.Linear(settings.hidden, settings.embedding), nn.LayerNorm(settings.embedding)
        )
        self.cell = retentive_cell(2 * settings.embedding, settings.hidden)

    def read(self, cells: Tensor, style: Tensor) -> LstmDecoder:
        items = Items(cells[:, :0], cells[:, :0], cells[:, :0, 0], style)  # nothing to attend to
        photo = self.as_word(cells.mean(dim=1))
        return LstmDecoder(self, items, self(photo, items, self.zero_state(len(cells))))

    def forward(self, words: Tensor, items: Items, state: State) -> State:
        h, c = self.cell(torch.cat([words, items.context], dim=1), (state.h2, state.c2))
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
        items = self.attention.items(cells, torch.ones_like(cells[..., 0], dtype=torch.bool), style)
        return LstmDecoder(self, items, self.zero_state(len(cells))._replace(h2=h, c2=c))

    def forward(self, words: Tensor, items: Items, state: State) -> State:
        x = torch.cat([words, items.context, self.attention(items, state.h2)], dim=1)
        h, c = self.cell(x, (state.h2, state.c2))
        return state._replace(h2=h, c2=c)
