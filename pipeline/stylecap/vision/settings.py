"""The settings of the `features` and `objects` stages."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from stylecap.settings import Precision, Settings, Share

Weights = Literal["pretrained", "random"]


class FeatureSettings(Settings):
    backend: Literal["timm", "siglip", "none"] = "timm"
    backbone: str = Field(min_length=1)
    weights: Weights
    crops: NonNegativeInt
    precision: Precision
    batch_size: PositiveInt


class ObjectSettings(Settings):
    backend: Literal["detr", "faster_rcnn"]
    model: str = Field(min_length=1)
    weights: Weights
    size: int = Field(ge=64, le=2000)
    threshold: Share
    max_objects: PositiveInt
    precision: Precision
    batch_size: PositiveInt = 1


class DescribeSettings(Settings):
    model: str | None = Field(default=None, min_length=1)
    prompt: str = "Write a short caption for this image."
    max_tokens: PositiveInt = 40
    precision: Precision = "auto"
