"""What changes the logits before a token is chosen, as transformers' logits processors do."""

from collections.abc import Sequence

import torch
from torch import Tensor

from stylecap.lm.decoder import Decoder, DecodingState
from stylecap.text.vocabulary import MAX_TOKENS, Vocabulary


class LogitsMask:
    """Makes every caption start with a word, hold no placeholder, and end within `max_words`."""

    def __init__(self, vocabulary: Vocabulary, max_words: int, device: torch.device) -> None:
        def marked(tokens: list[int]) -> Tensor:
            marks = torch.zeros(len(vocabulary), dtype=torch.bool, device=device)
            marks[tokens] = True
            return marks

        self.starts_word = marked(vocabulary.word_starts)
        self.unwritable = torch.tensor(vocabulary.unwritable, dtype=torch.long, device=device)
        self.is_end = marked([vocabulary.end])
        self.closes = marked([vocabulary.end, *vocabulary.word_parts])  # may follow the last word
        self.max_words = max_words

    def apply(self, logits: Tensor, words: Tensor, position: int) -> Tensor:
        """Masks `logits` [rows, vocabulary] in place. `words` [rows] counts each row's so far."""
        if position == MAX_TOKENS - 1:
            return logits.masked_fill_(~self.is_end, -torch.inf)
        if position == 0:
            logits.masked_fill_(~self.starts_word, -torch.inf)
        if position >= self.max_words and (full := words >= self.max_words).any():
            logits.masked_fill_(full[:, None] & ~self.closes, -torch.inf)
        return logits.index_fill_(1, self.unwritable, -torch.inf)

    def apply_along(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        """Masks teacher-forced `logits`, which have a row wherever `mask` [rows, T] is true."""
        starts = self.starts_word[targets].long()
        words, position = (starts.cumsum(dim=1) - starts)[mask], mask.nonzero()[:, 1]
        banned = torch.zeros_like(logits, dtype=torch.bool).index_fill_(1, self.unwritable, True)
        banned[position == 0] |= ~self.starts_word
        banned[words >= self.max_words] |= ~self.closes
        banned[position == MAX_TOKENS - 1] = ~self.is_end
        return logits.masked_fill(banned, -torch.inf)


class GuidedDecoder:
    """Style strength, as classifier-free guidance (Ho and Salimans, 2022) away from the facts.

    A token scores `styled + strength * (styled - factual)`, so 0 is styled and -1 is factual.
    Logits serve for log-probabilities, since the two differ by a constant in each row.
    """

    def __init__(self, styled: Decoder, factual: Decoder, strength: float) -> None:
        self.styled, self.factual, self.strength = styled, factual, strength
        self.vocabulary, self.device = styled.vocabulary, styled.device

    def __len__(self) -> int:
        return len(self.styled)

    def decoding_state(self) -> DecodingState:
        styled, factual = self.styled.decoding_state(), self.factual.decoding_state()
        return _GuidedState(styled, factual, self.strength)

    def logits(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        styled, factual = (d.logits(inputs, tokens, mask) for d in (self.styled, self.factual))
        return styled.float().lerp(factual.float(), -self.strength)


class _GuidedState:
    def __init__(self, styled: DecodingState, factual: DecodingState, strength: float) -> None:
        self.styled, self.factual, self.strength = styled, factual, strength

    def step(self, tokens: Tensor) -> Tensor:
        factual = self.factual.step(tokens).float()
        return self.styled.step(tokens).float().lerp_(factual, -self.strength)

    def keep(self, rows: Tensor) -> None:
        self.styled.keep(rows)
        self.factual.keep(rows)


class SuppressingDecoder:
    """A decoder that never writes the `banned` tokens."""

    def __init__(self, decoder: Decoder, banned: Sequence[int]) -> None:
        self.decoder, self.vocabulary, self.device = decoder, decoder.vocabulary, decoder.device
        self.banned = torch.tensor(banned, dtype=torch.long, device=self.device)

    def __len__(self) -> int:
        return len(self.decoder)

    def decoding_state(self) -> DecodingState:
        return _SuppressingState(self.decoder.decoding_state(), self.banned)

    def logits(self, inputs: Tensor, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.decoder.logits(inputs, tokens, mask).index_fill(1, self.banned, -torch.inf)


class _SuppressingState:
    def __init__(self, state: DecodingState, banned: Tensor) -> None:
        self.state, self.banned = state, banned

    def step(self, tokens: Tensor) -> Tensor:
        return self.state.step(tokens).index_fill(1, self.banned, -torch.inf)

    def keep(self, rows: Tensor) -> None:
        self.state.keep(rows)
