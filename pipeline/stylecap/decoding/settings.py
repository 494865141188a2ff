"""The settings of the `generate` stages."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from stylecap.settings import Settings


class SearchSettings(Settings):
    beam_size: PositiveInt
    max_words: int = Field(ge=1, le=90)
    length_penalty: NonNegativeFloat


class GenerateSettings(SearchSettings):
    split: Literal["val", "test"]


# What training uses to sample and to validate, whatever the `generate` stages are set to.
GREEDY = SearchSettings(beam_size=1, max_words=30, length_penalty=0)
