"""Packing a finished model: its trained network, with the settings that it is to write with.

`writing.json` holds the settings. What chooses among captions, if anything does, is fitted here and
lies beside it. Packing loads no network, so changing those settings is cheap.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from stylecap import compat
from stylecap.config import WritingSettings
from stylecap.decode.select import fit_selector
from stylecap.store.files import atomic_folder, check_stamp, read_json, stamp, write_json
from stylecap.store.manifest import Caption, Photo
from stylecap.store.models import (
    WRITING,
    Sections,
    add_checksums,
    copy_model,
    read_config,
    record_packing,
)
from stylecap.store.schema import checked
from stylecap.text.classifier import StyleClassifier

if TYPE_CHECKING:
    from stylecap.compat.ranker import Ranker

FORMAT, VERSION = "writing", 3
RANKER, SELECTOR = "ranker", "selector"
DEMO, DIGITS = "demo", 12  # a model of the demo keeps that many digits of each drawing's SHA-256


class _Writing(BaseModel, strict=True):
    settings: WritingSettings
    trained_on: list[str]
    demo_photos: list[str] = []


def pack_model(
    trained: Path,
    out: Path,
    settings: WritingSettings,
    captions: Sequence[Caption],
    classifiers: Path,
    grids: Path | None = None,
    left_out: Collection[str] = (),
    photos: Sequence[Photo] = (),
    made_with: Sections | None = None,
) -> None:
    """`grids` serve a ranking that weighs `neighbours`, and the captions `left_out` a selection.

    `made_with` holds the settings to record, beside those that the phases of training recorded.
    """
    with atomic_folder(out) as folder:
        copy_model(trained, folder)
        if settings.ranking:
            compat.fit_ranker(settings.ranking, captions, classifiers, grids).save(folder / RANKER)
        if settings.selection:
            fit_selector(captions, left_out).save(folder / SELECTOR)
        sources = sorted({caption.source for caption in captions if caption.split == "train"})
        write_writing(folder, settings, sources, photos if sources == [DEMO] else ())
        record_packing(folder, {**(made_with or {}), "generate": settings})
        add_checksums(folder)


def write_writing(
    folder: Path, settings: WritingSettings, sources: Sequence[str], drawings: Sequence[Photo] = ()
) -> None:
    about = {"settings": settings.model_dump(), "trained_on": list(sources)}
    about["demo_photos"] = sorted(photo.sha256[:DIGITS] for photo in drawings)
    write_json(folder / WRITING, stamp(FORMAT, VERSION) | about)


def read_writing(folder: Path) -> tuple[WritingSettings, "StyleClassifier | Ranker | None"]:
    """The settings, and what chooses among captions. A model that is not packed has defaults."""
    if not (folder / WRITING).exists():
        penalty = 8.0 if read_config(folder)["method"] == "memcap" else 1.5
        return WritingSettings(beam_size=3, max_words=30, length_penalty=penalty), None
    settings = _read(folder).settings
    if settings.selection:
        return settings, StyleClassifier.load(folder / SELECTOR)
    if settings.ranking:
        return settings, compat.load_ranker(settings.ranking, folder / RANKER)
    return settings, None


def trained_on(folder: Path) -> list[str]:
    """The names of the data sets that a packed model learnt from."""
    return _read(folder).trained_on if (folder / WRITING).exists() else []


def demo_photos(folder: Path) -> set[str] | None:
    """The start of each drawing's SHA-256, or None unless the model knows only the demo."""
    if trained_on(folder) != [DEMO]:
        return None
    return set(_read(folder).demo_photos)


def _read(folder: Path) -> _Writing:
    about = read_json(folder / WRITING)
    check_stamp(folder / WRITING, about, FORMAT, VERSION)
    return checked(_Writing, about, folder / WRITING)
