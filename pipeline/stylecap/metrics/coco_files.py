"""Captions and references in COCO's two formats, matched photo by photo."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from stylecap.errors import InputError
from stylecap.metrics.content import Item
from stylecap.store.files import read_json
from stylecap.text.words import scored_words

log = logging.getLogger(__name__)

RECORDS = 'a list of {"image_id": ..., "caption": ...}'


def read_result_file(path: Path) -> dict[str, str]:
    """Each photo's caption."""
    rows = read_json(path)
    if not isinstance(rows, list) or not rows:
        raise InputError(path, f"expected {RECORDS}")
    results: dict[str, str] = {}
    for number, (photo, caption) in enumerate(_records(path, rows), start=1):
        if photo in results:
            raise InputError(path, f"a second caption for {photo}", place=f"record {number}")
        results[photo] = caption
    return results


def read_items(results_path: Path, references_path: Path) -> list[Item]:
    """As in coco-caption, the results choose the photos. They may name one by its id or file."""
    results, content = read_result_file(results_path), read_json(references_path)
    rows = content.get("annotations") if isinstance(content, dict) else content
    if not isinstance(rows, list):
        raise InputError(references_path, f"expected `annotations`, {RECORDS}")
    references: dict[str, list[str]] = {}
    for photo, text in _records(references_path, rows):
        references.setdefault(photo, []).append(text)

    files, captions = _ids_of_files(content), {}
    for number, (name, caption) in enumerate(results.items(), start=1):
        photo = name if name in references else files.get(name, name)
        if photo not in references:
            cause = f"{references_path} has no reference for the photo {name}"
            raise InputError(results_path, cause, place=f"record {number}")
        if photo in captions:
            raise InputError(results_path, f"a second caption for {name}", place=f"record {number}")
        captions[photo] = caption
    if (left := len(references) - len(captions)) > 0:
        log.warning(
            "%s has no caption for %d of the %d photos with references: the scores omit them",
            *(results_path, left, len(references)),
        )
    if items := match(captions, {photo: references[photo] for photo in captions}, references_path):
        return items
    raise InputError(references_path, "none of these photos' references holds a word")


def match(
    captions: Mapping[str, str], references: Mapping[str, Iterable[str]], source: Path
) -> list[Item]:
    """An item for each photo of `references`. Wordless ones go: an empty caption would match."""
    items = [
        Item(photo, captions[photo], tuple(filter(scored_words, texts)))
        for photo, texts in sorted(references.items())
    ]
    if lost := sum(not item.references for item in items):
        log.warning("%s: %d captions are not scored: their references hold no word", source, lost)
    return [item for item in items if item.references]


def _records(path: Path, rows: Sequence[Any]) -> list[tuple[str, str]]:
    for number, row in enumerate(rows, start=1):
        if not (
            isinstance(row, dict)
            and isinstance(row.get("image_id"), str | int)
            and isinstance(row.get("caption"), str)
        ):
            cause = "expected an `image_id`, and a `caption` that is a string"
            raise InputError(path, cause, place=f"record {number}")
    return [(str(row["image_id"]), row["caption"]) for row in rows]


def _ids_of_files(content: Any) -> dict[str, str]:
    images = content.get("images") if isinstance(content, dict) else None
    rows = [row for row in images if isinstance(row, dict)] if isinstance(images, list) else []
    return {str(row.get("file_name")): str(row.get("id")) for row in rows}
