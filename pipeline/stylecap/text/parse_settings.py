"""The settings of the `parse` stage."""

from typing import Literal

from pydantic import Field

from stylecap.settings import Language, Settings

MODELS = {
    "spacy": {"en": "en_core_web_sm", "zh": "zh_core_web_sm"},
    "stanza": {"en": "en", "zh": "zh-hans"},
}


class ParseSettings(Settings):
    backend: Literal["spacy", "stanza"]
    model: str | None = Field(min_length=1)  # a folder, spaCy's name or stanza's language code


def for_language(settings: ParseSettings, language: Language) -> ParseSettings:
    """With the language's own model, if none is named."""
    model = settings.model or MODELS[settings.backend][language]
    return ParseSettings(backend=settings.backend, model=model)
