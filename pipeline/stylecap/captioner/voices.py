"""A voice with no workspace: a bundled one, a text file's, or a list of lines."""

import logging
import os
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

import torch

from stylecap.captioner.options import UNNAMED, bundled_voice, voice_file_style
from stylecap.config import DescribeSettings, DraftSettings, WriterSettings, WritingSettings
from stylecap.data.text_files import read_text
from stylecap.data.voices import examples_of
from stylecap.errors import InputError, StylecapError
from stylecap.hub import announce_downloads
from stylecap.lm.completion import Completer
from stylecap.lm.pretrained import Base
from stylecap.memcap.voice.decompose import decompose
from stylecap.memcap.voice.model import KEY, Voice
from stylecap.memcap.voice.pairs import bundled_pairs
from stylecap.store.cache import fixed_subset
from stylecap.text.language import LATIN, main_script, other_language

log = logging.getLogger(__name__)

VoiceSource = str | os.PathLike[str] | Iterable[str]

# The settings of the `voice` size, which a test holds these to.
DESCRIBE = DescribeSettings(
    model="HuggingFaceTB/SmolVLM-500M-Instruct", precision="int8", drop_openings=True
)
WRITER = WriterSettings(
    model="HuggingFaceTB/SmolLM2-1.7B-Instruct",
    lora_rank=None,
    examples=6,
    max_share=None,
    embedder="sentence-transformers/all-MiniLM-L6-v2",
    checker="cross-encoder/nli-MiniLM2-L6-H768",
    precision="int8",
)
DRAFTS = DraftSettings(samples=6, rounds=2, temperature=0.6, entailment=0.1, new_words=3)
WRITING = WritingSettings(
    beam_size=3, max_words=40, length_penalty=1.0, batch_size=6, drafts=DRAFTS
)
MAX_LINES = 300

MAX_WORDS = 100  # in a line


def load_voice(source: VoiceSource, device: torch.device) -> Voice:
    lines = None if (name := bundled_voice(source)) else _lines(source)
    announce_downloads([WRITER.model, WRITER.embedder, WRITER.checker, str(DESCRIBE.model)])
    if lines is None:
        return Voice.of(bundled_pairs(str(name)), WRITER, device)
    base = Base.pinned(WRITER.model, KEY)
    load = cache(partial(Completer, base, WRITER.precision, device))
    voice = Voice.of(decompose(lines, base, load, device.type), WRITER, device)
    if load.cache_info().currsize:  # the model that wrote the contents is the writer too
        voice.completer = load()
    return voice


def _lines(source: VoiceSource) -> dict[str, list[str]]:
    """The voice's checked lines, under the name of their style."""
    path, style = Path("<lines>"), UNNAMED
    if isinstance(source, str) and "\n" in source:
        text = "\n".join(source.splitlines())
    elif isinstance(source, str | os.PathLike):
        path = Path(source)
        style, text = voice_file_style(path), read_text(path)
    else:
        given = list(source)
        if not all(isinstance(line, str) for line in given):
            raise StylecapError("a voice is a bundled one's name, a file, or a list of strings")
        text = "\n".join(line.replace("\n", " ") for line in given)
    found = examples_of(text, path)
    long = [place for place, line in found.kept if len(line.split()) > MAX_WORDS]
    if 10 * len(long) > len(found.kept):  # a book may have a few
        cause = f"over {MAX_WORDS} words: give one short example a line"
        raise InputError(path, cause, place=long[0])
    found.dropped += [(place, f"a sentence has over {MAX_WORDS} words") for place in long]
    for warning in found.warnings():
        log.warning("%s: %s", path, warning)
    if not (lines := sorted({line for _, line in found.kept if len(line.split()) <= MAX_WORDS})):
        raise InputError(path, "there is no text: give one example a line")
    if main_script(lines) != LATIN:
        raise InputError(path, "the writer knows only English")
    if language := other_language(lines):
        log.warning("%s seems to be in %s, and the writer knows only English", path, language)
    if len(lines) > MAX_LINES:
        log.warning("%s: a fixed %d of its %d lines are used", path, MAX_LINES, len(lines))
    return {style: fixed_subset(lines, MAX_LINES)}
