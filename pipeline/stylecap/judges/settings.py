"""The settings of the `judge` stage."""

from typing import Annotated

from pydantic import Field, NonNegativeInt

from stylecap.training.settings import PhaseSettings


class JudgeSettings(PhaseSettings):
    model: Annotated[str, Field(min_length=1)] | None
    seed: NonNegativeInt
