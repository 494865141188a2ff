"""The settings of the `decompose` stage."""

from typing import Literal

from pydantic import NonNegativeFloat

from stylecap.settings import Settings


class DecomposeSettings(Settings):
    labels: Literal["pruned", "random"]
    margin: NonNegativeFloat  # in nats of surprise for each word that is cut
