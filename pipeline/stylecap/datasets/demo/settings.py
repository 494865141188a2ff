"""The settings of the `demo` stage."""

from pydantic import Field, NonNegativeInt

from stylecap.settings import Settings


class DemoSettings(Settings):
    photos: int = Field(ge=18, le=9999)  # 18 puts each of the six things in each split
    seed: NonNegativeInt
