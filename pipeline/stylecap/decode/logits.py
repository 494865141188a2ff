"""What may be written next."""

import torch
from torch import Tensor

from stylecap.text.vocabulary import MAX_TOKENS, Vocabulary


class LogitsMask:
    """What may come next: a caption starts with a word, has no placeholder, and ends in time."""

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

    def apply(self, scores: Tensor, words: Tensor, position: int) -> Tensor:
        """Rules tokens out of `scores` [rows, vocabulary] in place, given each row's `words`."""
        if position == MAX_TOKENS - 1:
            return scores.masked_fill_(~self.is_end, -torch.inf)
        if position == 0:
            scores.masked_fill_(~self.starts_word, -torch.inf)
        if position >= self.max_words and (full := words >= self.max_words).any():
            scores.masked_fill_(full[:, None] & ~self.closes, -torch.inf)
        return scores.index_fill_(1, self.unwritable, -torch.inf)

    def apply_along(self, logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
        """The same for whole captions: `logits` has a row wherever `mask` [rows, T] holds."""
        starts = self.starts_word[targets].long()
        words, position = (starts.cumsum(dim=1) - starts)[mask], mask.nonzero()[:, 1]
        banned = torch.zeros_like(logits, dtype=torch.bool).index_fill_(1, self.unwritable, True)
        banned[position == 0] |= ~self.starts_word
        banned[words >= self.max_words] |= ~self.closes
        banned[position == MAX_TOKENS - 1] = ~self.is_end
        return logits.masked_fill(banned, -torch.inf)
