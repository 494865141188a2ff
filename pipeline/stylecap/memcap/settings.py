"""The settings of MemCap: its network, its memory, and its three phases of training."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from stylecap.settings import InferencePrecision, Settings, Share
from stylecap.training.settings import LikelihoodSettings, SelfCriticalSettings
from stylecap.updown.settings import LstmSettings


class MemorySettings(Settings):
    enabled: bool
    slots: PositiveInt
    write: Literal["mean", "literal"]
    temperature: PositiveFloat
    decay: Share
    every_step: bool


class WriterSettings(Settings):
    """Pretrained models in the place of the paper's graph encoder and LSTMs."""

    model: str = Field(min_length=1)
    lora_rank: PositiveInt | None  # None trains nothing
    examples: int = Field(ge=1, le=32)  # the nearest pairs that a prompt holds
    max_share: Share | None  # of a style's lines that may add the same word; None keeps all
    embedder: str = Field(min_length=1)
    checker: str = Field(min_length=1)
    precision: InferencePrecision


class MemcapSettings(Settings):
    styles: list[str] | None = Field(min_length=1)
    network: LstmSettings
    memory: MemorySettings
    copies: bool = False
    min_epoch: PositiveInt = 1
    writer: WriterSettings | None = None


class MemcapPretrainSettings(LikelihoodSettings):
    graphs: Literal["caption", "image"]


class RewardWeights(Settings):
    cider: NonNegativeFloat
    cls: NonNegativeFloat
    ppl: NonNegativeFloat


class MemcapFinetuneSettings(SelfCriticalSettings):
    rewards: RewardWeights
    rival_styles: bool
