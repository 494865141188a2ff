"""The style memory (Eq. 1 and 2): for each style, slots that pair a content with style words.

The default departs from the paper. Eq. 1 only ever adds, so the slots grow without bound and the
fullest attracts every later write; that rule is `write: literal`. The default, `mean`, starts the
slots from training sentences, addresses them by cosine, and moves each towards the mean of what it
was given. Both write after the optimizer's step, so that a sentence never reads its own style words
back in the same step.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stylecap.config import MemorySettings


class StyleMemory(nn.Module):
    def __init__(self, settings: MemorySettings, styles: int, width: int) -> None:
        super().__init__()
        self.settings, shape = settings, (styles, settings.slots, width)
        self.contents = nn.Parameter(torch.randn(shape) / width**0.5)  # M'_s, a slot to a row
        self.phrases = nn.Parameter(torch.randn(shape) / width**0.5)  # M_s

    def address(self, styles: Tensor, e_c: Tensor) -> Tensor:
        """Eq. 1's alpha, which is also Eq. 2's beta: [sentences, slots]."""
        contents, e_c = self.contents.index_select(0, styles), e_c.float()
        if self.settings.write == "mean":
            contents = F.normalize(contents, dim=2)
            e_c = F.normalize(e_c, dim=1) / self.settings.temperature
        return (contents * e_c[:, None]).sum(dim=2).softmax(dim=1)

    def forward(self, styles: Tensor, e_c: Tensor) -> Tensor:
        """Eq. 2's m: [sentences, width]."""
        beta = self.address(styles, e_c)
        return (beta[..., None] * self.phrases.index_select(0, styles)).sum(dim=1)

    @torch.no_grad()
    def write(self, styles: Tensor, e_c: Tensor, e_s: Tensor) -> None:
        """Eq. 1, for a batch at once."""
        alpha = self.address(styles, e_c)
        if self.settings.write == "mean":
            alpha = alpha * e_s.any(dim=1, keepdim=True)  # skips sentences with no style word
        mass = alpha.new_zeros(self.contents.shape[:2]).index_add_(0, styles, alpha)[..., None]
        for slots, given in ((self.contents, e_c), (self.phrases, e_s)):
            total = torch.zeros_like(slots).index_add_(0, styles, alpha[..., None] * given[:, None])
            if self.settings.write == "literal":
                slots.add_(total)
            else:
                slots.lerp_(total / mass.clamp(min=1e-12), 1 - self.settings.decay**mass)

    @contextmanager
    def averaged(self, styles: Tensor, e_c: Tensor) -> Iterator[None]:
        """Within the block, m is its style's mean over these sentences, whatever the content."""
        learnt, m = self.phrases.data, self(styles, e_c).detach()
        self.phrases.data = learnt.clone()
        for style in styles.unique():
            self.phrases.data[style] = m[styles == style].mean(dim=0)
        try:
            yield
        finally:
            self.phrases.data = learnt

    @torch.no_grad()
    def fill(self, style: int, e_c: Tensor, e_s: Tensor) -> None:
        """Starts a style's slots from the vectors of one sentence each."""
        self.contents[style], self.phrases[style] = e_c, e_s
