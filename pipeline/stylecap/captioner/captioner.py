"""`stylecap.Captioner`: a trained model or a voice, from a photo to its captions."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import torch

from stylecap.batching import in_batches
from stylecap.captioner.loading import DescribingEncoder, ImageEncoder, open_model, voice_encoder
from stylecap.captioner.options import (
    ALL,
    Blocked,
    Styles,
    blocked_words,
    check_batch_size,
    check_count,
    known_styles,
    with_changes,
)
from stylecap.captioner.photos import (
    PhotoSource,
    Region,
    checked_region,
    each_photo,
    is_single,
    name_of,
    open_frames,
    read_if_file,
)
from stylecap.config import Device
from stylecap.data.entries import tidy
from stylecap.decode.constraints import Constraints
from stylecap.decode.writer import Writer
from stylecap.errors import InputError, StylecapError, UnreadablePhotoError
from stylecap.hardware import find_device, within_memory
from stylecap.hub import model_folder
from stylecap.packing import DIGITS, demo_photos
from stylecap.store.manifest import Request
from stylecap.store.media import media_digest
from stylecap.store.models import opening

if TYPE_CHECKING:
    from stylecap.captioner.voices import VoiceSource
    from stylecap.memcap.voice.writer import VoiceWriter

log = logging.getLogger(__name__)

T = TypeVar("T")
Photos = PhotoSource | Iterable[PhotoSource]

STYLES_AT_ONCE = 3  # at most, in one search, since a step on few rows waits for the weights
DEMO_WARNING = (
    "this model was trained on the drawn demo, and knows only its drawings: what it says of any "
    "other photo is made up. A voice captions real photos, as in `stylecap caption PHOTO --voice "
    "romantic`."
)


@dataclass(frozen=True)
class Captioned:
    """A photo with its captions in each style, the best first; or with why some are lacking."""

    photo: PhotoSource  # or the sentence that was restyled
    captions: dict[str, list[str]]
    error: InputError | None = None
    warning: str | None = None


class Captioner:
    """Made by `load` or `from_voice`. `styles` lists what it can write. Threads may share one."""

    def __init__(
        self,
        folder: Path | None,
        encoder: ImageEncoder,
        styles: Sequence[str],
        writer: "Writer | VoiceWriter",
    ) -> None:
        self.styles = tuple(styles)
        self._folder, self._encoder, self._writer = folder, encoder, writer
        self._demo_digests = demo_photos(folder) if folder else None

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        device: Device = "auto",
        length_penalty: float | None = None,
    ) -> "Captioner":
        """Opens a model: a folder such as `models/saco`, an export, or its id on the Hub.

        A higher `length_penalty` than the model's own makes it write longer captions.
        """
        folder = model_folder(folder)
        with opening(folder), within_memory(f"{folder} does not fit"):
            encoder, styles, writer = open_model(folder, find_device(device))
        return cls(folder, encoder, styles, _with_settings(writer, length_penalty=length_penalty))

    @classmethod
    def from_voice(
        cls, voice: "VoiceSource", device: Device = "auto", length_penalty: float | None = None
    ) -> "Captioner":
        """Writes in a bundled voice, a text file's or a list of lines', with no training.

        It has one style, so `caption` and `restyle` need none named, and give no dict.
        """
        from stylecap.captioner import voices
        from stylecap.memcap.voice.writer import VoiceWriter

        where = find_device(device)
        writer = VoiceWriter(voices.WRITING, voices.load_voice(voice, where))
        encoder = voice_encoder(voices.DESCRIBE.model_dump(), None, where)
        writer = _with_settings(writer, length_penalty=length_penalty)
        return cls(None, encoder, writer.voice.styles, writer)

    @property
    def strength(self) -> float:
        """The style strength that the model writes with unless it is given another."""
        return self._writer.settings.strength

    def caption(
        self,
        photos: Photos,
        style: Styles = None,
        *,
        count: int | None = None,
        seed: int = 0,
        region: Region | None = None,
        strength: float | None = None,
        max_words: int | None = None,
        block: Blocked = None,
        allow_offensive: bool = False,
    ) -> Any:
        """A caption for a photo or a clip (a path, bytes, a file or a PIL image) in a style.

        Several photos or a folder give a list, with an entry for each. Several styles, or all of
        them, make each entry a dict by style. With `count`, each caption becomes a list of
        different ones, which `seed` decides. Each is whole, has at most `max_words`, and holds no
        word of `block`. Photos that cannot be read, or captioned so, raise an
        `UnreadablePhotoError` at the end, whose `captions` hold the others' and None for them.
        """
        results = self.stream(
            photos,
            style,
            count=1 if count is None else count,
            seed=seed,
            region=region,
            strength=strength,
            max_words=max_words,
            block=block,
            allow_offensive=allow_offensive,
        )
        entries = self._as_returned(results, style, count)
        return entries[0] if is_single(photos) else entries

    def restyle(
        self,
        sentences: str | Iterable[str],
        style: Styles = None,
        *,
        count: int | None = None,
        **options: Any,
    ) -> Any:
        """As `caption`, and with its options but `region`, for one plain sentence or several."""
        several = [sentences] if isinstance(sentences, str) else sentences
        results = self.stream_text(several, style, count=1 if count is None else count, **options)
        entries = self._as_returned(results, style, count)
        return entries[0] if isinstance(sentences, str) else entries

    def stream(
        self,
        photos: Photos,
        style: Styles = None,
        *,
        count: int = 1,
        seed: int = 0,
        region: Region | None = None,
        strength: float | None = None,
        batch_size: int = 8,
        max_words: int | None = None,
        block: Blocked = None,
        allow_offensive: bool = False,
    ) -> Iterator[Captioned]:
        """As `caption`, but yields each photo as its batch is done, a bad one with its `error`."""
        constraints = Constraints(max_words, blocked_words(block), allow_offensive)
        write = self._batch_writer(style, count, seed, strength, constraints)
        region, warned = None if region is None else checked_region(region), False

        def caption_batch(batch: Sequence[PhotoSource]) -> Iterable[Captioned]:
            nonlocal warned
            images, found = {}, {str(n): Captioned(photo, {}) for n, photo in enumerate(batch)}
            for name, entry in found.items():
                try:
                    photo = read_if_file(entry.photo)
                    images[name] = open_frames(photo, region, name_of(entry.photo))
                    found[name] = replace(entry, warning=self._demo_warning(photo))
                except InputError as error:
                    found[name] = replace(entry, error=error)
            if not warned and any(entry.warning for entry in found.values()):
                log.warning(DEMO_WARNING)
                warned = True
            if images:
                readable = {name: found[name] for name in images}
                found |= write(readable, partial(self._encoder, images))
            return found.values()

        batches = _batches(each_photo(photos), batch_size)
        return (found for batch in batches for found in caption_batch(batch))

    def stream_text(
        self,
        sentences: Iterable[str],
        style: Styles = None,
        *,
        count: int = 1,
        seed: int = 0,
        strength: float | None = None,
        batch_size: int = 8,
        max_words: int | None = None,
        block: Blocked = None,
        allow_offensive: bool = False,
    ) -> Iterator[Captioned]:
        """As `restyle`, but yields each sentence as its batch is done."""
        if not isinstance(encoder := self._encoder, DescribingEncoder):
            raise StylecapError("only a voice or a MemCap model restyles text: this needs a photo")
        constraints = Constraints(max_words, blocked_words(block), allow_offensive)
        write = self._batch_writer(style, count, seed, strength, constraints)

        def restyle_batch(batch: Sequence[str]) -> Iterable[Captioned]:
            if not all(isinstance(text, str) and tidy(text) for text in batch):
                raise StylecapError("each sentence must be a string with some text in it")
            texts = {str(n): tidy(text) for n, text in enumerate(batch)}
            entries = {name: Captioned(text, {}) for name, text in zip(texts, batch, strict=True)}
            return write(entries, partial(encoder.read, texts)).values()

        batches = _batches(iter(sentences), batch_size)
        return (found for batch in batches for found in restyle_batch(batch))

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Writes the model and its pretrained parts as one new folder, which needs no download."""
        from stylecap.captioner.export import export_model, save_voice

        with tempfile.TemporaryDirectory() as scratch:
            if not isinstance(self._writer, Writer) and self._folder is None:
                save_voice(self._writer, Path(scratch))
            export_model(self._folder or Path(scratch), Path(folder))

    def _batch_writer(
        self, style: Styles, count: int, seed: int, strength: float | None, constraints: Constraints
    ) -> Callable[[Mapping[str, Captioned], Callable[[], Any]], dict[str, Captioned]]:
        """Checks the options, and returns a function that encodes a batch once and captions it."""
        styles = known_styles(style, self.styles)
        writer = _with_settings(self._writer, strength=strength)
        check_count(count)

        def write(
            entries: Mapping[str, Captioned], encode: Callable[[], Any]
        ) -> dict[str, Captioned]:
            with torch.no_grad(), within_memory("lower the batch size"):
                read = encode()
                for some in in_batches(styles, _styles_at_once(writer, len(entries))):
                    requests = [Request(name, each) for each in some for name in entries]
                    written = writer.write(read, requests, count, seed, constraints)
                    for (name, each), captions in zip(requests, written, strict=True):
                        entries[name].captions[each] = captions
            return {
                name: _with_error_if_empty(entry, constraints) for name, entry in entries.items()
            }

        return write

    def _as_returned(
        self, results: Iterable[Captioned], style: Styles, count: int | None
    ) -> list[Any]:
        """Gives each photo a caption, a list or a dict, as the docstring of `caption` says."""
        one_style = style != ALL if isinstance(style, str) else not (style or self._folder)
        entries: list[Any] = []
        errors = []
        for found in results:
            if found.error:
                entries.append(None)
                errors.append(found.error)
            else:
                by_style = {s: c[0] if count is None else c for s, c in found.captions.items()}
                entries.append(by_style.popitem()[1] if one_style else by_style)
        if errors:
            raise UnreadablePhotoError(errors, entries)
        return entries

    def _demo_warning(self, photo: PhotoSource) -> str | None:
        if self._demo_digests is None:
            return None
        digest = hashlib.sha256(photo).hexdigest() if isinstance(photo, bytes) else ""
        digest = media_digest(Path(photo)) if isinstance(photo, str | os.PathLike) else digest
        return None if digest[:DIGITS] in self._demo_digests else DEMO_WARNING


def _styles_at_once(writer: "Writer | VoiceWriter", photos: int) -> int:
    """Styles share a search only within the model's own `batch_size`, which bounds its memory."""
    if not isinstance(writer, Writer):
        return 1  # a voice's writer cuts its own batches, and its captions depend on where
    return max(1, min(STYLES_AT_ONCE, writer.settings.batch_size // photos))


def _batches(items: Iterator[T], size: int) -> Iterator[list[T]]:
    check_batch_size(size)
    return iter(lambda: list(islice(items, size)), [])


def _with_error_if_empty(entry: Captioned, constraints: Constraints) -> Captioned:
    if not (lacking := [style for style, captions in entry.captions.items() if not captions]):
        return entry
    short = f" of at most {constraints.max_words} words" * bool(constraints.max_words)
    cause = f"the model wrote no whole `{lacking[0]}` caption{short} without a blocked word"
    return replace(entry, error=InputError(name_of(entry.photo), cause))


def _with_settings(writer: "Writer | VoiceWriter", **changes: float | None) -> Any:
    return replace(writer, settings=with_changes(writer.settings, **changes))
