"""The errors that a user can act on. Commands and stages print them as one message."""

from pathlib import Path


class StylecapError(Exception):
    """Something that the user can put right. The message says what, and how."""


class InputError(StylecapError):
    """A file that cannot be used. The message names the file, the place in it and the cause."""

    def __init__(self, path: Path | str, cause: str, *, place: str | None = None) -> None:
        super().__init__(f"{path}, {place}: {cause}" if place else f"{path}: {cause}")
        self.path, self.cause, self.place = Path(path), cause, place


class UnavailableError(StylecapError):
    """A back end, device or pretrained model is missing. The message says how to get it."""
