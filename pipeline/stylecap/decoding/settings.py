"""The settings of a search for captions."""

from pydantic import Field, PositiveInt

from stylecap.settings import Settings


class SearchSettings(Settings):
    beam_size: PositiveInt
    max_words: int = Field(ge=1, le=90)
    length_penalty: float = Field(ge=0, le=10)


# What training uses to sample and to validate, whatever the `generate` stages are set to.
GREEDY = SearchSettings(beam_size=1, max_words=30, length_penalty=0)
