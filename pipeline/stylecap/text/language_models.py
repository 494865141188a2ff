"""One trigram model for each style, fitted on its training captions."""

import logging
from collections.abc import Sequence
from pathlib import Path

from stylecap.errors import InputError
from stylecap.progress import track
from stylecap.store.manifest import FACTUAL, Caption, style_stem
from stylecap.text.arpa import read_arpa, write_arpa
from stylecap.text.corpus import NEEDS_FACTUAL_TEXT, sentences_by_style
from stylecap.text.ngrams import TrigramModel, fit_trigrams

log = logging.getLogger(__name__)


def train_language_models(captions: Sequence[Caption], folder: Path) -> None:
    """Writes `<style>.arpa` for every style that has training text, the factual one included."""
    folder.mkdir(parents=True, exist_ok=True)
    training = sentences_by_style(captions, "train")
    for style in sorted({caption.style for caption in captions} - training.keys()):
        log.warning("The style `%s` has no training text, so it gets no language model", style)
    for style, sentences in track(training.items(), "language models", "styles"):
        write_arpa(_path(folder, style), fit_trigrams(sentences))


def load_language_model(folder: Path, style: str) -> TrigramModel:
    path = _path(folder, style)
    if folder.is_dir() and not path.exists():
        cause = f"the style `{style}` had no training text, so it has no language model"
        raise InputError(path, NEEDS_FACTUAL_TEXT if style == FACTUAL else cause)
    return read_arpa(path)


def _path(folder: Path, style: str) -> Path:
    return folder / f"{style_stem(style)}.arpa"
