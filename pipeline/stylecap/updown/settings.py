"""The settings of the top-down LSTMs, and of the `updown` stage."""

from typing import Literal

from pydantic import Field, PositiveInt

from stylecap.settings import Settings
from stylecap.training.settings import LikelihoodSettings

Reads = Literal["features", "objects"]


class LstmSettings(Settings):
    embedding: PositiveInt
    hidden: PositiveInt
    attention: PositiveInt
    dropout: float = Field(ge=0, lt=1)
    min_count: PositiveInt


class UpDownSettings(LikelihoodSettings):
    reads: Reads
    network: LstmSettings
