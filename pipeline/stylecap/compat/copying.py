"""Copying a graph's words into the caption, known or not (a pointer, after Gu et al., 2016).

This is not in MemCap's paper. A batch's vocabulary is the model's own plus its graphs' unknown
words, so search and losses need not know of copying. A graph's word that is still unwritten can
only be copied, so every sentence trains the pointer, and not just those with rare words.
`a` and `an` count as one word, in the form that the generator picks to suit what will follow.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from stylecap.lm.lstm import LstmDecoder, TopDownLstm
from stylecap.text.scene_graph import SceneGraph
from stylecap.text.vocabulary import UNKNOWN, Vocabulary

ENDINGS = ("ss", "s", "ing", "ed", "ly", "")  # with a vowel or not, an unknown word's shape
HIDDEN_SHARE = 0.15  # of a graph's words that training shows as unknown
RULED_OUT = 30  # how far below <unk> a word of another graph in the batch scores


class GraphWords(NamedTuple):
    """Each graph's words, in their sentence's order."""

    ids: Tensor  # [rows, K], in the batch's vocabulary; -1 pads
    earlier: Tensor  # [rows, K]: how many of the same word come before
    vectors: Tensor  # [rows, K, width]


class Pointer(nn.Module):
    """Encodes each graph's words with a bidirectional LSTM, and scores copying each of them."""

    def __init__(self, width: int, hidden: int, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary, (self.unknown,) = vocabulary, vocabulary.word_ids([UNKNOWN])
        articles = vocabulary.word_ids(["a", "an"])
        self.articles = [] if self.unknown in articles else articles
        self.shape = nn.Embedding(2 * len(ENDINGS), width)
        self.reader = nn.LSTM(width, width, batch_first=True, bidirectional=True)
        self.merge = nn.Linear(2 * width, width)
        self.query = nn.Linear(hidden, width + 1)
        self.passing = nn.Parameter(torch.tensor([-2.0, -2.0]))  # the costs of skipping and ending

    def decoder(
        self,
        lstm: TopDownLstm,
        graphs: Sequence[SceneGraph],
        vectors: Tensor,
        mask: Tensor,
        cells: Tensor | None,
        context: Tensor,
    ) -> "CopyingDecoder":
        """As `lstm.read`, but the decoder also attends to the graphs' words and can copy them."""
        vocabulary, words = self.read(graphs, lstm.embedding.weight)
        attended = torch.cat([vectors, words.vectors], 1), torch.cat([mask, words.ids >= 0], 1)
        return CopyingDecoder(lstm.read(*attended, cells, context), self, vocabulary, words)

    def read(
        self, graphs: Sequence[SceneGraph], embedding: Tensor
    ) -> tuple[Vocabulary, GraphWords]:
        vocabulary = self.vocabulary.extended(word for graph in graphs for word in graph.words)
        rows = [self._described(graph.words, vocabulary) or [(-1, 0, 0)] for graph in graphs]
        padded = pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=-1)
        ids, earlier, shapes = padded.to(embedding.device).unbind(dim=2)
        shown = self.known(ids)
        if self.training:
            shown = shown.masked_fill(torch.rand_like(ids.float()) < HIDDEN_SHARE, self.unknown)
        words = F.embedding(shown, embedding) + self.shape(shapes.clamp(min=0))
        packed = pack_padded_sequence(words, torch.tensor(list(map(len, rows))), True, False)
        # cuDNN refuses a backward pass in eval mode. With no dropout, the mode changes no value.
        self.reader.train(torch.is_grad_enabled())
        with torch.autocast(embedding.device.type, enabled=False):
            around, _ = pad_packed_sequence(self.reader(packed)[0], batch_first=True)
        return vocabulary, GraphWords(ids, earlier, words + self.merge(around))

    def _described(self, words: Sequence[str], vocabulary: Vocabulary) -> list[tuple[int, ...]]:
        ids = self.folded(torch.tensor(vocabulary.word_ids(words))).tolist()
        return [(ids[k], ids[:k].count(ids[k]), _shape(word)) for k, word in enumerate(words)]

    def folded(self, ids: Tensor) -> Tensor:
        """The ids with `a` in place of `an`."""
        return ids.masked_fill(ids == self.articles[1], self.articles[0]) if self.articles else ids

    def known(self, ids: Tensor) -> Tensor:
        """The ids with <unk> in place of padding and of words that only this batch has."""
        return ids.masked_fill((ids < 0) | (ids >= len(self.vocabulary)), self.unknown)

    def scores(self, h: Tensor, vectors: Tensor, unwritten: Tensor) -> Tensor:
        """The logits [rows, T, K] of copying each word, from the states `h` [rows, T, hidden]."""
        query = self.query(h)
        fit = query[..., 1:] @ vectors.mT / vectors.shape[2] ** 0.5 + query[..., :1]
        return fit.float() + self.passing[0] * (unwritten.cumsum(dim=2) - 1)


class CopyingDecoder:
    """An `LstmDecoder` with a pointer. It is both a `Decoder` and its `DecodingState`."""

    def __init__(
        self, inner: LstmDecoder, pointer: Pointer, vocabulary: Vocabulary, words: GraphWords
    ) -> None:
        self.inner, self.pointer, self.words = inner, pointer, words
        self.vocabulary, self.device = vocabulary, inner.device
        self._uses = torch.zeros_like(words.ids)[:, None]  # [rows, 1, K]: of each word so far

    def __len__(self) -> int:
        return len(self.inner)

    def decoding_state(self) -> "CopyingDecoder":
        return CopyingDecoder(
            self.inner.decoding_state(), self.pointer, self.vocabulary, self.words
        )

    def step(self, tokens: Tensor) -> Tensor:
        embedded, self._uses = self._embed(tokens[:, None], self.words, self._uses)
        h = self.inner.advance(embedded[:, 0])[:, None]
        return self._logits(h, self.words, self._uses, tokens[:, None] >= 0)

    def keep(self, rows: Tensor) -> None:
        self.inner.keep(rows)
        self.words, self._uses = GraphWords(*(part[rows] for part in self.words)), self._uses[rows]

    def logits(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        words = GraphWords(*(part.index_select(0, inputs) for part in self.words))
        embedded, uses = self._embed(tokens, words, self._uses[inputs])
        return self._logits(self.inner.states(inputs, embedded, mask), words, uses, mask)

    def _embed(self, tokens: Tensor, words: GraphWords, before: Tensor) -> tuple[Tensor, Tensor]:
        """A copied word is read as the pointer saw it, which tells the LSTMs where they are."""
        folded = self.pointer.folded(tokens)
        same = folded[:, :, None] == words.ids[:, None]  # [rows, T, K]
        uses = before + same.cumsum(dim=1)
        copied = same & (uses == words.earlier[:, None] + 1)
        generated = self.inner.lstm.embedding(self.pointer.known(tokens))
        pointed = (copied.to(words.vectors.dtype) @ words.vectors).float()
        is_an = tokens != folded  # the LSTMs must see `an`, so that a vowel follows
        return pointed + generated * (is_an | ~copied.any(dim=2))[..., None], uses

    def _logits(self, h: Tensor, words: GraphWords, uses: Tensor, mask: Tensor) -> Tensor:
        pointer, size, ids = self.pointer, len(self.vocabulary), words.ids[:, None]
        unwritten = (uses <= words.earlier[:, None]) & (ids >= 0)
        copies = pointer.scores(h, words.vectors, unwritten)[mask]  # [unmasked tokens, K]
        columns = torch.where(unwritten & (uses == words.earlier[:, None]), ids, size)[mask]
        generated = self.inner.lstm.w_o(self.inner.lstm.dropout(h[mask])).float()
        ruled_out = generated[:, pointer.unknown, None] - RULED_OUT
        logits = torch.cat([generated, ruled_out.expand(-1, size + 1 - generated.shape[1])], dim=1)
        logits[:, self.vocabulary.end] += pointer.passing[1] * unwritten.sum(dim=2)[mask]
        logits = logits.scatter(1, columns, copies)[:, :size]
        if both := pointer.articles:
            shared = logits[:, both[:1]] + generated[:, both].log_softmax(dim=1)
            copied = (columns == both[0]).any(dim=1, keepdim=True)
            chosen = torch.where(copied, shared, generated[:, both])
            logits = logits.index_copy(1, torch.tensor(both, device=self.device), chosen)
        return logits


def _shape(word: str) -> int:
    ending = next(number for number, letters in enumerate(ENDINGS) if word.endswith(letters))
    return 2 * ending + word.startswith(tuple("aeiou"))
