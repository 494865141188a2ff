"""The settings of the `parse` stage."""

from typing import Literal

from pydantic import Field

from stylecap.settings import Settings


class ParseSettings(Settings):
    backend: Literal["spacy", "stanza"]
    model: str = Field(min_length=1)  # a folder, else spaCy's model name or stanza's language code
