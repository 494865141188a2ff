"""The image scene graph generator: a photo is described in a sentence, which is parsed."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from stylecap.baselines.updown import Seen, UpDown
from stylecap.config import ParseSettings, SearchSettings
from stylecap.decode.search import write_captions
from stylecap.errors import InputError
from stylecap.hardware import within_memory
from stylecap.memcap.graphs.parsing import load_parser, sentence_graphs
from stylecap.memcap.voice.pairs import sample_sentences
from stylecap.store.files import read_json, write_json
from stylecap.store.manifest import FACTUAL, Caption
from stylecap.store.models import PHOTO_READER
from stylecap.text.scene_graph import SceneGraph

T = TypeVar("T")

MOST_STAND_INS = 200


@dataclass(frozen=True)
class UpDownDescriber:
    network: UpDown
    search: SearchSettings

    def __call__(self, photos: Sequence[T], see: Callable[[Sequence[T]], Seen]) -> list[str]:
        with within_memory("lower `image_graphs.batch_size`"):
            return write_captions(lambda some: self.network.read(see(some)), photos, self.search)


class PhotoReader:
    def __init__(
        self, describer: UpDownDescriber | Mapping[str, Any], parse: ParseSettings
    ) -> None:
        """A pretrained `describer` is given by its settings, and loaded only to caption."""
        self.describer, self.parse, self.parser = describer, parse, load_parser(parse)
        self._parsing = threading.Lock()  # neither parser promises to be safe in threads

    def graphs(self, descriptions: Sequence[str]) -> list[SceneGraph]:
        """A graph may be empty."""
        with self._parsing:
            return sentence_graphs(self.parser, descriptions)

    def save(self, folder: Path) -> None:
        """Adds to a MemCap model's folder what it needs to start from a photo."""
        self.parser.save(folder / "parser")
        if isinstance(self.describer, UpDownDescriber):
            self.describer.network.save(folder / "updown")
            settings = {"search": self.describer.search.model_dump()}
        else:
            settings = {"describe": dict(self.describer)}
        write_json(folder / PHOTO_READER, {"parser": self.parse.backend} | settings)

    @classmethod
    def load(cls, folder: Path) -> "PhotoReader":
        if not (folder / PHOTO_READER).exists():
            raise InputError(folder, "an early phase's model, which reads graphs but not photos")
        settings = read_json(folder / PHOTO_READER)
        parse = ParseSettings(backend=settings["parser"], model=str(folder / "parser"))
        if "describe" in settings:
            return cls(settings["describe"], parse)
        search = SearchSettings(**settings["search"])
        return cls(UpDownDescriber(UpDown.load(folder / "updown"), search), parse)


def save_describer(folder: Path, settings: Mapping[str, Any]) -> None:
    """For a pretrained writer, which needs no parser."""
    write_json(folder / PHOTO_READER, {"describe": dict(settings)})


def pretrained_describer(folder: Path) -> dict[str, Any] | None:
    """The settings of a model's pretrained captioner, if it has one."""
    return (
        read_json(folder / PHOTO_READER).get("describe")
        if (folder / PHOTO_READER).exists()
        else None
    )


def stand_ins(captions: Sequence[Caption]) -> dict[str, str]:
    """For data without photos: held-out factual sentences by id, or else some of our own."""
    plain = sorted((c.split == "train", c.id, c.text) for c in captions if c.style == FACTUAL)
    if not plain:
        return {f"sentence {n + 1}": text for n, text in enumerate(sample_sentences())}
    held_out = [row for row in plain if not row[0]] or plain
    return {name: text for _, name, text in held_out[:MOST_STAND_INS]}
