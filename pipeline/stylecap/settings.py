"""The base of every room's typed settings."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]
Device = Literal["auto", "cpu", "cuda"]
Language = Literal["en", "zh"]
Precision = Literal["auto", "fp32", "bf16", "fp16"]
InferencePrecision = Literal[Precision, "int8"]


class Settings(BaseModel):
    """Immutable, and strict: an unknown key, `true` for a number or `.nan` is an error.

    A field has a default only if params files exist that lack it. The default is what they ran.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)
