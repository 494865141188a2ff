"""The settings of the `prepare` stage."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from stylecap.settings import Language, Settings, Share

Source = Literal[
    "demo",
    "own",
    "flickrstyle",
    "flickr8k",
    "flickr30k",
    "coco",
    "senticap",
    "personality_captions",
    "flickr8k_cn",
    "msvd_cn",
]
Media = Literal["photos", "clips", "both"]


class DataSettings(Settings):
    root: str = Field(min_length=1)
    sources: list[Source] = Field(min_length=1)
    table: str | None
    language: Language = "en"
    media: Media = "photos"
    seed: NonNegativeInt
    val_share: Share
    test_share: Share
    max_skipped: Share
    train_photos: PositiveInt | None = None

    @model_validator(mode="after")
    def _leaves_photos_to_train_on(self) -> Self:
        if self.val_share + self.test_share >= 1:
            raise ValueError("val_share and test_share must add up to less than 1")
        return self
