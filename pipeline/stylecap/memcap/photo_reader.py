"""How the describer and the parser of `describe.py` are stored in a finished model's folder.

`photo_reader.json` holds their settings, and `parser/` and `updown/` hold their files. A pretrained
describer is only named there, and is loaded when a photo is first captioned.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stylecap.baselines.updown import UpDown
from stylecap.config import ParseSettings, SearchSettings
from stylecap.errors import InputError
from stylecap.memcap.describe import GraphParser, UpDownDescriber
from stylecap.store.files import read_json, write_json
from stylecap.store.models import PHOTO_READER

PARSER, UPDOWN = "parser", "updown"


class PhotoReader:
    """The two parts that a MemCap model needs to start from a photo instead of a scene graph."""

    def __init__(
        self, describer: UpDownDescriber | Mapping[str, Any], parse: ParseSettings
    ) -> None:
        """A pretrained `describer` is given by its settings."""
        self.describer, self.graphs = describer, GraphParser(parse)

    def save(self, folder: Path) -> None:
        self.graphs.parser.save(folder / PARSER)
        if isinstance(self.describer, UpDownDescriber):
            self.describer.network.save(folder / UPDOWN)
            settings = {"search": self.describer.search.model_dump()}
        else:
            settings = {"describe": dict(self.describer)}
        write_json(folder / PHOTO_READER, {"parser": self.graphs.settings.backend} | settings)

    @classmethod
    def load(cls, folder: Path) -> "PhotoReader":
        if not (folder / PHOTO_READER).exists():
            raise InputError(folder, "an early phase's model, which reads graphs but not photos")
        settings = read_json(folder / PHOTO_READER)
        parse = ParseSettings(backend=settings["parser"], model=str(folder / PARSER))
        if "describe" in settings:
            return cls(settings["describe"], parse)
        search = SearchSettings(**settings["search"])
        return cls(UpDownDescriber(UpDown.load(folder / UPDOWN), search), parse)


def save_describer(folder: Path, settings: Mapping[str, Any]) -> None:
    """Stores the describer alone, for a pretrained writer, which reads text and needs no parser."""
    write_json(folder / PHOTO_READER, {"describe": dict(settings)})


def pretrained_describer(folder: Path) -> dict[str, Any] | None:
    """The settings of a model's pretrained describer, if it has one."""
    path = folder / PHOTO_READER
    return read_json(path).get("describe") if path.exists() else None
