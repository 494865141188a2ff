"""The settings of the `decompose` stage."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from stylecap.settings import Settings


class DecomposeSettings(Settings):
    labels: Literal["pruned", "random"]
    margin: NonNegativeFloat  # in nats of surprise for each word that is cut
    model: str | None = Field(default=None, min_length=1)  # writes contents, in place of pruning
    max_lines: PositiveInt | None = None  # of each style, for that model; None is all
