"""The top-down attention LSTM of Anderson et al. (MemCap's Eq. 5 and 6), over any set of vectors.

Eq. 5 as printed gives a vector, not a weight. As in Up-Down, a learnt vector scores it and a
softmax follows. Words are predicted from the second LSTM.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from stylecap.config import LstmSettings
from stylecap.text.vocabulary import Vocabulary

FORGET_BIAS = 1.5


class EncoderOutputs(NamedTuple):
    """What each caption attends to: a photo's regions, or a graph's nodes."""

    vectors: Tensor  # [rows, K, width]
    keys: Tensor  # [rows, K, attention]: W_va u
    mask: Tensor  # [rows, K]
    context: Tensor  # [rows, any width]: what every step is given, such as e_c


class LstmState(NamedTuple):
    h1: Tensor  # [rows, hidden] each; words are predicted from h2
    c1: Tensor
    h2: Tensor
    c2: Tensor


def mean_of(vectors: Tensor, mask: Tensor) -> Tensor:
    """The mean of each row's unmasked `vectors` [rows, K, width]."""
    return (vectors * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True).clamp(min=1)


class _Cell(nn.LSTMCell):
    """CUDA's autocast, unlike the CPU's, would round the cell state to 16 bits at every word."""

    def forward(
        self, x: Tensor, state: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        if not x.is_cuda:
            return super().forward(x, state)
        with torch.autocast("cuda", enabled=False):
            return super().forward(x.float(), state and (state[0].float(), state[1].float()))


def retentive_cell(inputs: int, hidden: int) -> nn.LSTMCell:
    """A cell with a high forget bias, since a style or a photo may be given only at the start."""
    cell = _Cell(inputs, hidden)
    nn.init.constant_(cell.bias_hh[hidden : 2 * hidden], FORGET_BIAS)
    return cell


class Attention(nn.Module):
    """Additive attention."""

    def __init__(self, settings: LstmSettings, width: int) -> None:
        super().__init__()
        self.w_va = nn.Linear(width, settings.attention)
        self.w_ha = nn.Linear(settings.hidden, settings.attention, bias=False)
        self.score = nn.Linear(settings.attention, 1, bias=False)

    def prepare(self, vectors: Tensor, mask: Tensor, context: Tensor) -> EncoderOutputs:
        return EncoderOutputs(vectors, self.w_va(vectors), mask, context)

    def forward(self, encoded: EncoderOutputs, h: Tensor) -> Tensor:
        """Eq. 5's weights, and Eq. 6's weighted sum: [rows, width]."""
        scores = self.score(torch.tanh(encoded.keys + self.w_ha(h)[:, None])).squeeze(2)
        gamma = scores.masked_fill(~encoded.mask, -torch.inf).softmax(dim=1)  # [rows, K]
        return (gamma[:, None] @ encoded.vectors).squeeze(1)


class Lstm(nn.Module):
    """A decoder's embedding and output layer. A subclass's `forward` takes one step."""

    def __init__(self, settings: LstmSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.embedding = nn.Embedding(len(vocabulary), settings.embedding)
        self.w_o = nn.Linear(settings.hidden, len(vocabulary))
        self.dropout = nn.Dropout(settings.dropout)

    def zero_state(self, rows: int) -> LstmState:
        return LstmState(*self.w_o.weight.new_zeros(4, rows, self.w_o.in_features))


class TopDownLstm(Lstm):
    def __init__(
        self, settings: LstmSettings, vocabulary: Vocabulary, width: int, style_width: int = 0
    ) -> None:
        super().__init__(settings, vocabulary)
        hidden = settings.hidden
        self.attention_lstm = retentive_cell(
            hidden + width + style_width + settings.embedding, hidden
        )
        self.language_lstm = retentive_cell(hidden + width, hidden)
        self.attention = Attention(settings, width)

    def read(
        self,
        vectors: Tensor,
        mask: Tensor,
        cells: Tensor | None = None,
        context: Tensor | None = None,
    ) -> "LstmDecoder":
        """`cells` [inputs, 2 * hidden] starts both cell states, and `context` stands in for e_c."""
        state = self.zero_state(len(vectors))
        if cells is not None:
            c1, c2 = cells.float().chunk(2, dim=1)
            state = state._replace(c1=c1, c2=c2)
        context = mean_of(vectors, mask) if context is None else context
        return LstmDecoder(self, self.attention.prepare(vectors, mask, context), state)

    def forward(self, words: Tensor, encoded: EncoderOutputs, state: LstmState) -> LstmState:
        """Eq. 5 and 6: one step, given the embeddings of the last `words` [rows, embedding]."""
        x1 = torch.cat([state.h2, encoded.context, words], dim=1)
        h1, c1 = self.attention_lstm(x1, (state.h1, state.c1))  # Eq. 5
        x2 = torch.cat([h1, self.attention(encoded, h1)], dim=1)
        h2, c2 = self.language_lstm(x2, (state.h2, state.c2))  # Eq. 6
        return LstmState(h1, c1, h2, c2)


class LstmDecoder:
    """The LSTMs with a batch of inputs to attend to: both a `Decoder` and its `DecodingState`."""

    def __init__(self, lstm: Lstm, encoded: EncoderOutputs, state: LstmState) -> None:
        self.lstm, self.encoded, self.state = lstm, encoded, state
        self.vocabulary, self.device = lstm.vocabulary, encoded.vectors.device

    def __len__(self) -> int:
        return len(self.encoded.vectors)

    def decoding_state(self) -> "LstmDecoder":
        return LstmDecoder(self.lstm, self.encoded, self.state)

    def step(self, tokens: Tensor) -> Tensor:
        return self.lstm.w_o(self.advance(self.lstm.embedding(tokens)))

    def advance(self, words: Tensor) -> Tensor:
        """Reads an embedded word for each row, and returns the state that predicts the next."""
        self.state = self.lstm(words, self.encoded, self.state)
        return self.state.h2

    def keep(self, rows: Tensor) -> None:
        self.encoded = EncoderOutputs(*(part.index_select(0, rows) for part in self.encoded))
        self.state = LstmState(*(part.index_select(0, rows) for part in self.state))

    def logits(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        states = self.states(inputs, self.lstm.embedding(tokens), mask)
        return self.lstm.w_o(self.lstm.dropout(states[mask]))

    def states(self, inputs: Tensor, words: Tensor, mask: Tensor) -> Tensor:
        """`advance` through `words` [rows, T, embedding]: [rows, T, hidden]."""
        lstm, running = self.lstm, self.decoding_state()
        running.keep(inputs)
        rows, outputs = torch.arange(len(words), device=self.device), []
        for t, column in enumerate(lstm.dropout(words).unbind(dim=1)):
            (active,) = mask[rows, t].nonzero(as_tuple=True)
            if 0 < len(active) <= len(rows) // 2:  # dropping rows costs a copy, so do it seldom
                running.keep(active)
                rows = rows[active]
            h2 = running.advance(column.index_select(0, rows))
            outputs.append(h2.new_zeros(len(words), h2.shape[1]).index_copy(0, rows, h2))
        return torch.stack(outputs, dim=1)
