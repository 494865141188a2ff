"""`stylecap.Captioner`: a trained model of either method, from a photo to a caption."""

import os
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import overload

import torch
from PIL.Image import Image

from stylecap.captioner.methods import READERS, Reader
from stylecap.decoding.beam import beam_search
from stylecap.decoding.settings import SearchSettings
from stylecap.errors import InputError, StylecapError
from stylecap.hardware import find_device
from stylecap.settings import Device
from stylecap.store.models import read_config
from stylecap.store.photos import as_viewed, decode_photo, read_photo_bytes

PhotoSource = str | os.PathLike[str] | bytes | Image

LENGTH_PENALTIES = {"saco": 1.5, "memcap": 8.0, "baseline": 1.5}  # as at `tiny` and `cpu`
BATCH_SIZE = 8


class Captioner:
    """Made by `load`. `styles` lists the styles that it can write in."""

    def __init__(self, read: Reader, styles: Sequence[str], search: SearchSettings) -> None:
        self._read, self.styles, self._search = read, tuple(styles), search

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        device: Device = "auto",
        length_penalty: float | None = None,
    ) -> "Captioner":
        """Opens a model's folder, such as `models/saco` or `models/memcap`.

        A higher `length_penalty` gives longer captions, which hold more of the style.
        """
        folder = Path(folder)
        config = read_config(folder)
        if config["method"] not in READERS:
            cause = f"a `{config['method']}` model is only a part of another, and writes no style"
            raise InputError(folder, cause)
        if length_penalty is None:
            length_penalty = LENGTH_PENALTIES[config["method"]]
        search = SearchSettings(beam_size=3, max_words=30, length_penalty=length_penalty)
        return cls(READERS[config["method"]](folder, find_device(device)), config["styles"], search)

    @overload
    def caption(self, photos: PhotoSource, style: str) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def caption(self, photos: Iterable[PhotoSource], style: str) -> list[str]: ...

    def caption(self, photos: PhotoSource | Iterable[PhotoSource], style: str) -> str | list[str]:
        """A caption for a photo (a path, a file's bytes or a PIL image), or a list for several."""
        if isinstance(photos, str | os.PathLike | bytes | Image):
            return self.caption([photos], style)[0]
        style, images = self._known(style), map(_open, photos)
        captions: list[str] = []
        with torch.no_grad():
            while batch := list(islice(images, BATCH_SIZE)):
                decoder = self._read(batch, style)
                captions += map(decoder.vocabulary.decode, beam_search(decoder, self._search))
        return captions

    def _known(self, style: str) -> str:
        if (name := " ".join(style.lower().split())) in self.styles:
            return name
        nearest = get_close_matches(name, self.styles, n=5, cutoff=0)
        raise StylecapError(f"the model has no style `{style}`. Its nearest: {'; '.join(nearest)}")


def _open(photo: PhotoSource) -> Image:
    if isinstance(photo, Image):
        return as_viewed(photo)
    if isinstance(photo, bytes):
        return decode_photo(photo, Path("<bytes>"))
    return decode_photo(read_photo_bytes(Path(photo)), Path(photo))
