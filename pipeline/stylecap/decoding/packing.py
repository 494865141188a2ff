"""A finished model's folder: the trained network, and how it is to write. No torch here."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from stylecap.decoding.ranking import Ranker
from stylecap.decoding.settings import WritingSettings
from stylecap.errors import InputError
from stylecap.store.files import check_stamp, read_json, stamp, write_json
from stylecap.store.grids import Grids
from stylecap.store.manifest import Caption
from stylecap.store.models import read_config
from stylecap.text.classifier import StyleClassifier

FORMAT, VERSION = "writing", 2
WRITING, RANKER = "writing.json", "ranker"


def pack_model(
    trained: Path,
    out: Path,
    settings: WritingSettings,
    captions: Sequence[Caption],
    classifiers: Path,
    grids: Path | None = None,
) -> None:
    """`grids` are read only for a ranking that weighs a photo's `neighbours`."""
    shutil.copytree(trained, out, copy_function=shutil.copyfile, dirs_exist_ok=True)
    if settings.ranking:
        seen = Grids(grids) if grids and settings.ranking.neighbours else None
        Ranker.fit(captions, StyleClassifier.load(classifiers), seen).save(out / RANKER)
    sources = sorted({caption.source for caption in captions if caption.split == "train"})
    about = {"settings": settings.model_dump(), "trained_on": sources}
    write_json(out / WRITING, stamp(FORMAT, VERSION) | about)


def read_writing(folder: Path) -> tuple[WritingSettings, Ranker | None]:
    """A model that was not packed writes as the `cpu` size does."""
    if not (folder / WRITING).exists():
        penalty = 8.0 if read_config(folder)["method"] == "memcap" else 1.5
        return WritingSettings(beam_size=3, max_words=30, length_penalty=penalty), None
    about = read_json(folder / WRITING)
    check_stamp(folder / WRITING, about, FORMAT, VERSION)
    try:
        settings = WritingSettings(**about["settings"])
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise InputError(folder / WRITING, fault["msg"], place=place) from error
    ranking = settings.ranking
    return settings, Ranker.load(folder / RANKER, ranking.neighbours > 0) if ranking else None


def trained_on(folder: Path) -> list[str]:
    return read_json(folder / WRITING)["trained_on"] if (folder / WRITING).exists() else []
