"""The place for a loss of your own. docs/extending.md has an example.

A function here that takes a `Pass` and returns its mean over the rows becomes a loss once
`saco.losses` gives its name a weight.
"""

from typing import NamedTuple

from torch import Tensor

from stylecap.lm.prefix import PrefixDecoder
from stylecap.saco.gpt2 import Gpt2Decoder
from stylecap.training.likelihood import Forced


class Pass(NamedTuple):
    """What the network makes of some triplets."""

    decoder: Gpt2Decoder | PrefixDecoder
    encoded: Tensor  # [pairs, cells + 1, width]: one for each distinct photo and style
    pairs: Tensor  # [rows]: each triplet's place in `encoded`
    forced: Forced
    states: Tensor  # [rows, T, width]

    def first(self, rows: int) -> "Pass":
        forced = Forced(*(part[:rows] for part in self.forced))
        return self._replace(pairs=self.pairs[:rows], forced=forced, states=self.states[:rows])
