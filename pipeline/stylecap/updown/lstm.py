"""The top-down attention LSTM (MemCap's Eq. 5 and 6), over any set of vectors.

Eq. 5 as printed gives a vector, not a weight. As in Up-Down, a learnt vector scores it and a
softmax follows. Words are predicted from the second LSTM.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from stylecap.text.vocabulary import Vocabulary
from stylecap.updown.settings import LstmSettings

FORGET_BIAS = 1.5


class Items(NamedTuple):
    """What each caption attends to: a photo's regions, or a graph's nodes."""

    vectors: Tensor  # [rows, K, width]
    keys: Tensor  # [rows, K, attention]: W_va u
    real: Tensor  # [rows, K]
    mean: Tensor  # [rows, width]: e_c


class State(NamedTuple):
    h1: Tensor  # [rows, hidden] each
    c1: Tensor
    h2: Tensor
    c2: Tensor


def mean_of(vectors: Tensor, real: Tensor) -> Tensor:
    return (vectors * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True).clamp(min=1)


class TopDownLstm(nn.Module):
    def __init__(self, settings: LstmSettings, vocabulary: Vocabulary, width: int) -> None:
        super().__init__()
        self.vocabulary, hidden = vocabulary, settings.hidden
        self.embedding = nn.Embedding(len(vocabulary), settings.embedding)
        self.attention_lstm = nn.LSTMCell(hidden + width + settings.embedding, hidden)
        self.language_lstm = nn.LSTMCell(hidden + width, hidden)
        for cell in (self.attention_lstm, self.language_lstm):
            # MemCap's style arrives only in the first cell state: start by forgetting little.
            nn.init.constant_(cell.bias_hh[hidden : 2 * hidden], FORGET_BIAS)
        self.w_va = nn.Linear(width, settings.attention)
        self.w_ha = nn.Linear(hidden, settings.attention, bias=False)
        self.score = nn.Linear(settings.attention, 1, bias=False)
        self.w_o = nn.Linear(hidden, len(vocabulary))
        self.dropout = nn.Dropout(settings.dropout)

    def read(self, vectors: Tensor, real: Tensor, cells: Tensor | None = None) -> "LstmDecoder":
        """`cells` [inputs, 2 * hidden] starts both cell states; without it they start at zero."""
        zeros = torch.zeros(len(vectors), self.w_o.in_features, device=vectors.device)
        c1, c2 = (zeros, zeros) if cells is None else cells.float().chunk(2, dim=1)
        items = Items(vectors, self.w_va(vectors), real, mean_of(vectors, real))
        return LstmDecoder(self, items, State(zeros, c1, zeros, c2))

    def forward(self, words: Tensor, items: Items, state: State) -> State:
        """One step, given the embeddings of the previous `words` [rows, embedding]."""
        x1 = torch.cat([state.h2, items.mean, words], dim=1)
        h1, c1 = self.attention_lstm(x1, (state.h1, state.c1))  # Eq. 5
        scores = self.score(torch.tanh(items.keys + self.w_ha(h1)[:, None])).squeeze(2)
        gamma = scores.masked_fill(~items.real, -torch.inf).softmax(dim=1)  # [rows, K]
        attended = (gamma[:, None] @ items.vectors).squeeze(1)  # Eq. 6
        h2, c2 = self.language_lstm(torch.cat([h1, attended], dim=1), (state.h2, state.c2))
        return State(h1, c1, h2, c2)


class LstmDecoder:
    """The LSTMs with a batch of inputs to attend to. It is its own kind of cursor."""

    def __init__(self, lstm: TopDownLstm, items: Items, state: State) -> None:
        self.lstm, self.items, self.state = lstm, items, state
        self.vocabulary, self.device = lstm.vocabulary, items.vectors.device

    def __len__(self) -> int:
        return len(self.items.vectors)

    def cursor(self) -> "LstmDecoder":
        return LstmDecoder(self.lstm, self.items, self.state)

    def step(self, tokens: Tensor) -> Tensor:
        self.state = self.lstm(self.lstm.embedding(tokens), self.items, self.state)
        return self.lstm.w_o(self.state.h2)

    def keep(self, rows: Tensor) -> None:
        self.items = Items(*(part.index_select(0, rows) for part in self.items))
        self.state = State(*(part.index_select(0, rows) for part in self.state))

    def logits(self, inputs: Tensor, tokens: Tensor, real: Tensor) -> Tensor:
        lstm, cursor = self.lstm, self.cursor()
        cursor.keep(inputs)
        words = lstm.dropout(lstm.embedding(tokens))  # [rows, T, embedding]
        rows, outputs = torch.arange(len(tokens), device=self.device), []
        for t, column in enumerate(words.unbind(dim=1)):
            (going,) = real[rows, t].nonzero(as_tuple=True)
            if 0 < len(going) <= len(rows) // 2:  # shedding rows costs a copy, so do it seldom
                cursor.keep(going)
                rows = rows[going]
            cursor.state = lstm(column.index_select(0, rows), cursor.items, cursor.state)
            h2 = cursor.state.h2
            outputs.append(h2.new_zeros(len(tokens), h2.shape[1]).index_copy(0, rows, h2))
        return lstm.w_o(lstm.dropout(torch.stack(outputs, dim=1)[real]))
