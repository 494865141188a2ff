"""What the app's tabs share: the workspace and its models, and helpers for Gradio's events."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from stylecap.captioner.captioner import Captioner
from stylecap.config import MiningSettings
from stylecap.console import printable, printable_lines
from stylecap.errors import StylecapError
from stylecap.ui.inspection.artifacts import ArtifactReader
from stylecap.ui.inspection.memcap import MemcapViews
from stylecap.ui.report.drawing import as_uri, open_picture
from stylecap.ui.report.html import environment

P = ParamSpec("P")
T = TypeVar("T")

APP_TEMPLATES = Path(__file__).with_name("templates")

_panels = environment(APP_TEMPLATES).get_template("panels.html")


@dataclass(frozen=True)
class AppContext:
    artifacts: ArtifactReader
    models: Mapping[str, Path]
    votes: Path
    memcap: MemcapViews
    mining: MiningSettings
    status: Callable[[], list[dict[str, Any]]]

    def uri(self, photo: str, side: int = 480) -> str:
        path = self.artifacts.photo_root / self.artifacts.photo(photo).path
        return as_uri(open_picture(path), side)

    @cached_property
    def captioner(self) -> Callable[[str], Captioner]:
        """A function that loads a model by its name, once."""
        return locked_cache(lambda name: Captioner.load(self.models[name]))


def locked_cache(make: Callable[P, T]) -> Callable[P, T]:
    """Like `cache`, but a second request waits for the first, and does not load a second copy."""
    cached: Any = cache(make)
    lock = threading.Lock()

    def locked(*arguments: P.args, **named: P.kwargs) -> T:
        with lock:
            return cached(*arguments, **named)

    return locked


def queued(queue: str) -> dict[str, Any]:
    """Returns options that queue an event. By default, Gradio drops it while another runs."""
    return {"trigger_mode": "multiple", "concurrency_id": queue, "show_progress": "hidden"}


def labelled(names: Iterable[str]) -> list[tuple[str, str]]:
    """Returns choices for Gradio's controls, with control characters spelt out in the labels."""
    return [(printable(name), name) for name in names]


def script(name: str) -> str:
    return (APP_TEMPLATES / f"{name}.js").read_text(encoding="utf-8")


def panel(name: str, *arguments: Any) -> str:
    """Renders a macro of panels.html. All data reach the page through here, and are escaped."""
    return printable_lines(f'<div class="sheet">{getattr(_panels.module, name)(*arguments)}</div>')


def showing_errors(show: Callable[P, str]) -> Callable[P, str]:
    """Wraps `show` so that a user's mistake appears in the panel's place."""

    @wraps(show)
    def guarded(*arguments: P.args, **named: P.kwargs) -> str:
        try:
            return show(*arguments, **named)
        except StylecapError as error:
            return panel("mistake", str(error))

    return guarded
