"""`stylecap.Captioner`: a trained model of either method, from a photo to its captions."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from stylecap.captioner.methods import LOOKS, Look
from stylecap.captioner.photos import (
    PhotoSource,
    Region,
    checked_region,
    each_photo,
    is_one,
    open_frames,
)
from stylecap.datasets.entries import style_name
from stylecap.decoding.packing import read_writing
from stylecap.decoding.settings import WritingSettings
from stylecap.decoding.writer import Writer
from stylecap.errors import InputError, StylecapError, UnreadablePhotoError
from stylecap.hardware import find_device, within_memory
from stylecap.settings import Device
from stylecap.store.manifest import FACTUAL
from stylecap.store.models import read_config
from stylecap.store.results import Request

Photos = PhotoSource | Iterable[PhotoSource]
Styles = str | Iterable[str] | None

ALL = "all"
MOST_CAPTIONS = 50


@dataclass(frozen=True)
class Captioned:
    """A photo with its captions in each style, the best first; or with why it has none."""

    photo: PhotoSource
    captions: dict[str, list[str]]
    error: InputError | None = None


class Captioner:
    """Made by `load`. `styles` lists the styles that it can write in. Threads may share one."""

    def __init__(self, folder: Path, look: Look, styles: Sequence[str], writer: Writer) -> None:
        self._folder, self._look, self.styles, self._writer = folder, look, tuple(styles), writer

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        device: Device = "auto",
        length_penalty: float | None = None,
    ) -> "Captioner":
        """Opens a model's folder, such as `models/saco`, `models/memcap` or an exported one.

        A higher `length_penalty` than the model's own makes its beam search write longer captions.
        """
        folder = Path(folder)
        config = read_config(folder)
        if (method := config["method"]) not in LOOKS:
            cause = f"a `{method}` model is only a part of another, and writes no style"
            raise InputError(folder, cause)
        plainly = method == "memcap" or FACTUAL in config["styles"]
        writer = _with(Writer(*read_writing(folder), plainly), length_penalty=length_penalty)
        return cls(folder, LOOKS[method](folder, find_device(device)), config["styles"], writer)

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
    ) -> Any:
        """A caption for a photo or a clip (a path, a file's bytes or a PIL image) in a style.

        Several photos or a folder give a list, with an entry for each. Several styles, or all of
        them, make each entry a dict by style. With `count`, each caption becomes a list of
        different ones, which `seed` decides. Photos that cannot be read raise an
        `UnreadablePhotoError` at the end, whose `captions` hold the others' and None for them.
        """
        one_style = isinstance(style, str) and style != ALL

        def shaped(found: Captioned) -> Any:
            by_style = {s: c[0] if count is None else c for s, c in found.captions.items()}
            return None if found.error else by_style.popitem()[1] if one_style else by_style

        options: dict[str, Any] = {"seed": seed, "region": region, "strength": strength}
        entries, errors = [], []
        for found in self.stream(photos, style, count=1 if count is None else count, **options):
            entries.append(shaped(found))
            errors += [found.error] if found.error else []
        if errors:
            raise UnreadablePhotoError(errors, entries)
        return entries[0] if is_one(photos) else entries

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
    ) -> Iterator[Captioned]:
        """As `caption`, but yields each photo as its batch is done, a bad one with its `error`."""
        styles, writer = self._known(style), _with(self._writer, strength=strength)
        if not 1 <= count <= MOST_CAPTIONS or batch_size < 1:
            raise StylecapError(f"`count` must be 1 to {MOST_CAPTIONS}, and `batch_size` 1 or more")
        region, remaining = None if region is None else checked_region(region), each_photo(photos)

        def caption_batch(batch: Sequence[PhotoSource]) -> Iterator[Captioned]:
            images, found = {}, {str(n): Captioned(photo, {}) for n, photo in enumerate(batch)}
            for name, entry in found.items():
                try:
                    images[name] = open_frames(entry.photo, region)
                except InputError as error:
                    found[name] = replace(entry, error=error)
            if images:
                with torch.no_grad(), within_memory("lower the batch size"):
                    read = self._look(images)
                    for each in styles:
                        written = writer.write(
                            read, [Request(n, each) for n in images], count, seed
                        )
                        for name, captions in zip(images, written, strict=True):
                            found[name].captions[each] = captions
            return iter(found.values())

        batches = iter(lambda: list(islice(remaining, batch_size)), [])
        return (found for batch in batches for found in caption_batch(batch))

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Writes the model and its image network as one new folder, which needs no download."""
        from stylecap.captioner.export import export_model

        export_model(self._folder, Path(folder))

    def _known(self, style: Styles) -> list[str]:
        asked = [ALL] if style is None else [style] if isinstance(style, str) else list(style)
        names = [style_name(each) for each in asked]
        for given, name in zip(asked, names, strict=True):
            if name not in (*self.styles, ALL):
                nearest = "; ".join(get_close_matches(name, self.styles, n=5, cutoff=0))
                raise StylecapError(f"the model has no style `{given}`. Its nearest: {nearest}")
        return list(self.styles if ALL in names else dict.fromkeys(names))


def _with(writer: Writer, **changes: float | None) -> Writer:
    given = {name: value for name, value in changes.items() if value is not None}
    try:
        settings = WritingSettings.model_validate(vars(writer.settings) | given)
        return replace(writer, settings=settings)
    except ValidationError as error:
        fault = error.errors()[0]
        expected = fault["msg"].replace("Input should", "it should")
        raise StylecapError(f"`{fault['loc'][0]}` is {fault['input']!r}: {expected}") from None
