"""What the app's tabs show, and how they show a user's mistake."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec

from stylecap.errors import StylecapError
from stylecap.inspection.artifacts import Artifacts
from stylecap.inspection.memcap import MemcapViews
from stylecap.report.html import environment
from stylecap.report.pictures import as_uri, open_picture
from stylecap.retrieval.settings import MiningSettings

P = ParamSpec("P")

_panels = environment(Path(__file__).with_name("templates")).get_template("panels.html")


@dataclass(frozen=True)
class Site:
    artifacts: Artifacts
    models: Mapping[str, Path]
    votes: Path
    memcap: MemcapViews
    mining: MiningSettings
    status: Callable[[], list[dict[str, Any]]]

    def uri(self, photo: str, side: int = 480) -> str:
        path = self.artifacts.photo_root / self.artifacts.photo(photo).path
        return as_uri(open_picture(path), side)


def panel(name: str, *arguments: Any) -> str:
    """A macro of panels.html. All that comes from the data reaches the page through here."""
    return f'<div class="sheet">{getattr(_panels.module, name)(*arguments)}</div>'


def explained(show: Callable[P, str]) -> Callable[P, str]:
    """Shows a mistake in the panel's place."""

    @wraps(show)
    def guarded(*arguments: P.args, **named: P.kwargs) -> str:
        try:
            return show(*arguments, **named)
        except StylecapError as error:
            return panel("mistake", str(error))

    return guarded
