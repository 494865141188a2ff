"""The image scene graph generator: Up-Down describes a photo, and its caption is parsed."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from stylecap.decoding.beam import write_captions
from stylecap.decoding.settings import SearchSettings
from stylecap.errors import InputError
from stylecap.hardware import within_memory
from stylecap.store.files import read_json, write_json
from stylecap.text.graphs.captions import sentence_graphs
from stylecap.text.graphs.graph import SceneGraph
from stylecap.text.parsing import load_parser
from stylecap.text.settings import ParseSettings
from stylecap.updown.network import UpDown
from stylecap.updown.visuals import Seen

T = TypeVar("T")

SETTINGS = "photo_reader.json"


class PhotoReader:
    def __init__(self, updown: UpDown, parse: ParseSettings, search: SearchSettings) -> None:
        self.updown, self.parse, self.search = updown, parse, search
        self.parser = load_parser(parse)
        self._parsing = threading.Lock()  # neither parser promises to be safe in threads

    def __call__(
        self, photos: Sequence[T], see: Callable[[Sequence[T]], Seen]
    ) -> tuple[list[str], list[SceneGraph]]:
        """Each photo's factual caption and its graph, which may be empty."""
        with within_memory("lower `image_graphs.batch_size`"):
            captions = write_captions(lambda some: self.updown.read(see(some)), photos, self.search)
        with self._parsing:
            return captions, sentence_graphs(self.parser, captions)

    def save(self, folder: Path) -> None:
        """Adds to a MemCap model's folder what it needs to start from a photo."""
        self.updown.save(folder / "updown")
        self.parser.save(folder / "parser")
        settings = {"parser": self.parse.backend, "search": self.search.model_dump()}
        write_json(folder / SETTINGS, settings)

    @classmethod
    def load(cls, folder: Path) -> "PhotoReader":
        if not (folder / SETTINGS).exists():
            raise InputError(folder, "an early phase's model, which reads graphs but not photos")
        settings = read_json(folder / SETTINGS)
        parse = ParseSettings(backend=settings["parser"], model=str(folder / "parser"))
        return cls(UpDown.load(folder / "updown"), parse, SearchSettings(**settings["search"]))
