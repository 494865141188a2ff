"""The settings of a search for captions."""

from typing import Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from stylecap.settings import Settings, Share

MIN_STRENGTH, MAX_STRENGTH = -1, 3


class SearchSettings(Settings):
    beam_size: PositiveInt
    max_words: int = Field(ge=1, le=90)
    length_penalty: float = Field(ge=0, le=10)
    batch_size: PositiveInt = 100


class RankingSettings(Settings):
    """Where candidates come from, and the weights of their merits beside their agreement."""

    samples: int = Field(ge=0, le=1000)  # drawn candidates, beside the beam's
    temperature: PositiveFloat
    style: NonNegativeFloat
    variety: NonNegativeFloat
    fluency: NonNegativeFloat
    closure: NonNegativeFloat = 0.0
    plain: NonNegativeFloat = 0.0
    match: NonNegativeFloat = 0.0
    neighbours: NonNegativeFloat = 0.0
    plain_samples: int | None = Field(default=None, ge=1, le=1000)  # None is half of `samples`
    stems: int = Field(default=0, ge=0, le=50)  # the best factual captions, to go on from in style
    grafts: int = Field(default=8, ge=1, le=50)  # candidates that are drawn on from each stem


class SelectionSettings(Settings):
    """A few drawn captions join the beam's, and the one with the best fluency and style wins."""

    samples: int = Field(ge=1, le=1000)
    temperature: PositiveFloat
    style: NonNegativeFloat  # the weight of the style's log-probability


class DraftSettings(Settings):
    """MemCap's pretrained writer draws a few drafts, and more while none keeps the description."""

    samples: int = Field(ge=1, le=100)  # in each round
    rounds: PositiveInt  # at most
    temperature: PositiveFloat
    entailment: Share  # the least probability that a draft entails the description
    new_words: NonNegativeInt  # the content words that a draft should add to the description


class WritingSettings(SearchSettings):
    """How a finished model writes in a style."""

    strength: float = Field(default=0.0, ge=MIN_STRENGTH, le=MAX_STRENGTH)
    ranking: RankingSettings | None = None
    selection: SelectionSettings | None = None
    drafts: DraftSettings | None = None
    photo_size: int | None = Field(default=None, ge=16, le=2048)  # None is that of training

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        if self.ranking and self.selection:
            raise ValueError("`ranking` and `selection` both choose the caption: set one to null")
        return self


# What training uses to sample and to validate, whatever the `generate` stages are set to.
GREEDY = SearchSettings(beam_size=1, max_words=30, length_penalty=0)
