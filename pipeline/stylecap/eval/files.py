"""Reading and writing captions and references in COCO's, pycocoevalcap's and Karpathy's JSON."""

import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stylecap.errors import InputError
from stylecap.store.files import read_bytes, stamp, write_json
from stylecap.store.manifest import Caption, Photo, style_stem
from stylecap.text.non_captions import why_flagged, why_no_caption
from stylecap.text.words import scored_words, why_too_long

log = logging.getLogger(__name__)

FORMAT, VERSION = "references", 1

LIST = 'a list of {"image_id": ..., "caption": ...}'
RECORDS = f"{LIST}, or {{id: [captions]}}"
MAX_ID_CHARACTERS = 1000
MAX_WARNINGS = 10  # about references that are left out
_KARPATHY_IDS = ["cocoid", "imgid", "filename", "id", "stem"]
_SPECIAL_TOKEN = re.compile(
    r"<(?:/?s|(?:start|end|begin)\w*|[sbe]o[sc]|pad|\|\w+\|)>"
    r"|\[(?:cls|sep|pad|[sbe]os|start|end)\]|\b(?:start|end)_?(?:seq|token)\b|^[sb]os\b(?=.*\beos$)",
    re.IGNORECASE,
)


class Prediction(NamedTuple):
    """A model's caption of a photo, and the references that it is scored against."""

    photo: str
    caption: str
    references: tuple[str, ...]


class _Annotation(NamedTuple):
    """One caption or reference in a file."""

    place: str
    photo: str
    text: str
    flag: str | None = None  # why the data set itself rejects it


def read_result_file(path: Path) -> dict[str, str]:
    """Each photo's caption, from a file in COCO's results format."""
    if not isinstance(rows := _read(path), list):
        raise InputError(path, f"expected {LIST}")
    return {photo: record.text for photo, record in _results(path, rows).items()}


def read_predictions(results_path: Path, references_path: Path) -> list[Prediction]:
    """Pairs two files by photo. As in coco-caption, the results decide which photos are scored.

    The results may name a photo by its id or by its file.
    """
    results, content = _results(results_path, _read(results_path)), _read(references_path)
    references: dict[str, list[_Annotation]] = {}
    for record in _references(references_path, content, results):
        references.setdefault(record.photo, []).append(record)

    files, captions = _ids_of_files(content), {}
    for name, (place, _, caption, _) in results.items():
        photo = name if name in references else files.get(name, name)
        if photo not in references:
            cause = f"{references_path} has no reference for the photo {name}"
            raise InputError(results_path, cause, place=place)
        if photo in captions:
            raise InputError(results_path, f"a second caption for {name}", place=place)
        captions[photo] = caption
    if (left := len(references) - len(captions)) > 0:
        log.warning(
            "%s has no caption for %d of the %d photos with references: the scores omit them",
            *(results_path, left, len(references)),
        )
    texts: dict[str, list[str]] = {photo: [] for photo in captions}
    for record in _usable(references_path, [r for photo in captions for r in references[photo]]):
        texts[record.photo].append(record.text)
    if items := match(captions, texts, references_path):
        return items
    raise InputError(references_path, "none of these photos' references holds a word")


def match(
    captions: Mapping[str, str], references: Mapping[str, Iterable[str]], source: Path
) -> list[Prediction]:
    """Pairs each photo's caption with its references.

    A reference with no word is dropped, since an empty caption would match it.
    """
    items = [
        Prediction(photo, captions[photo], tuple(filter(scored_words, texts)))
        for photo, texts in sorted(references.items())
    ]
    if lost := sum(not item.references for item in items):
        log.warning("%s: %d captions are not scored: their references hold no word", source, lost)
    return [item for item in items if item.references]


def write_annotations(folder: Path, photos: Sequence[Photo], captions: Sequence[Caption]) -> int:
    """Writes the held-out captions as COCO annotations, and returns the number of files.

    The files are named `<split>/<style>.json`.
    """
    files = {photo.id: photo.path for photo in photos}
    held_out: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
    for caption in captions:
        if caption.split != "train" and caption.image is not None:
            held_out[caption.split, caption.style].append((caption.image, caption.text))
    for (split, style), rows in held_out.items():
        content = stamp(FORMAT, VERSION) | {
            "info": {"split": split, "style": style},
            "images": [{"id": photo, "file_name": files[photo]} for photo in sorted(dict(rows))],
            "annotations": [
                {"id": number, "image_id": photo, "caption": text}
                for number, (photo, text) in enumerate(rows, start=1)
            ],
        }
        write_json(folder / split / f"{style_stem(style)}.json", content)
    return len(held_out)


def _read(path: Path) -> Any:
    try:
        return json.loads(
            read_bytes(path), object_pairs_hook=lambda pairs: _without_duplicate_keys(path, pairs)
        )
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}"
        raise InputError(path, f"not valid JSON ({error.msg})", place=place) from error
    except UnicodeDecodeError as error:
        raise InputError(path, "not UTF-8 text") from error
    except (RecursionError, ValueError) as error:
        raise InputError(path, "the JSON is nested too deep, or a number too long") from error


def _without_duplicate_keys(path: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = next(key for key, count in Counter(k for k, _ in pairs).items() if count > 1)
        raise InputError(path, f"one object has the key `{key[:40]}` twice")
    found.pop("tokens", None)  # most of the size of Karpathy's files
    return found


def _results(path: Path, content: Any) -> dict[str, _Annotation]:
    whole_set = isinstance(content, dict) and ("annotations" in content or "images" in content)
    if whole_set or not content or not isinstance(content, list | dict):
        raise InputError(path, f"expected {RECORDS}")
    results: dict[str, _Annotation] = {}
    for record in (
        _from_list(path, content) if isinstance(content, list) else _from_mapping(path, content)
    ):
        if record.photo in results:
            raise InputError(path, f"a second caption for {record.photo}", place=record.place)
        results[record.photo] = record
    _check_texts(path, list(results.values()))
    return results


def _references(path: Path, content: Any, wanted: Collection[str]) -> Iterator[_Annotation]:
    if isinstance(content, list):
        return _from_list(path, content)
    if isinstance(content, dict) and isinstance(content.get("annotations"), list):
        return _from_list(path, content["annotations"])
    images = _images(content)
    if images and all("sentences" in image for image in images):
        for image in images:  # Flickr's photos go by the numbers in their names
            if "filename" in image:
                image["stem"] = str(image["filename"]).rpartition(".")[0]
        # COCO's own ids are the usual names of its photos, but may also be Karpathy's numbers.
        keys = [key for key in _KARPATHY_IDS if key in images[0]] or _KARPATHY_IDS
        key = max(keys, key=lambda key: sum(str(image.get(key)) in wanted for image in images))
        pairs = ((str(image.get(key)), image["sentences"]) for image in images)
        return (record for photo, rows in pairs for record in _from_mapping(path, {photo: rows}))
    if isinstance(content, dict) and content and "images" not in content:
        return _from_mapping(path, content)
    raise InputError(path, f"expected `annotations`, Karpathy's `images`, {RECORDS}")


def _from_list(path: Path, rows: Sequence[Any]) -> Iterator[_Annotation]:
    for number, row in enumerate(rows, start=1):
        place = f"record {number}"
        if not (
            isinstance(row, dict)
            and isinstance(row.get("image_id"), str | int)
            and isinstance(row.get("caption"), str)
        ):
            cause = "expected an `image_id`, and a `caption` that is a string"
            raise InputError(path, cause, place=place)
        yield _Annotation(
            place, _id(path, row["image_id"], place), row["caption"], why_flagged(row)
        )


def _from_mapping(path: Path, content: Mapping[str, Any]) -> Iterator[_Annotation]:
    """A caption is a string, or an object that has one as `caption` or `raw`."""
    for photo, captions in content.items():
        place = f"photo {photo[:80]}"
        for caption in captions if isinstance(captions, list) else [captions]:
            row = caption if isinstance(caption, dict) else {"caption": caption}
            if not isinstance(text := row.get("caption", row.get("raw")), str):
                raise InputError(path, f"expected {RECORDS}", place=place)
            yield _Annotation(place, _id(path, photo, place), text, why_flagged(row))


def _id(path: Path, value: str | int, place: str) -> str:
    if len(name := str(value)) > MAX_ID_CHARACTERS:
        raise InputError(path, f"the id has over {MAX_ID_CHARACTERS:,} characters", place=place)
    return name


def _usable(path: Path, references: Sequence[_Annotation]) -> list[_Annotation]:
    reasons = {record: record.flag or why_no_caption(record.text) for record in references}
    skipped = [(record.place, reasons[record]) for record in references if reasons[record]]
    for place, reason in skipped[:MAX_WARNINGS]:
        log.warning("%s, %s is skipped: %s", path, place, reason)
    if len(skipped) > MAX_WARNINGS:
        log.warning("%s: %d more references are skipped", path, len(skipped) - MAX_WARNINGS)
    usable = [record for record in references if not reasons[record]]
    _check_texts(path, usable)
    return usable


def _check_texts(path: Path, records: Sequence[_Annotation]) -> None:
    """Refuses a text that is too long to score, and warns of a decoder's own tokens."""
    for record in records:
        if excess := why_too_long(record.text):
            raise InputError(path, f"the caption has {excess}", place=record.place)
    if marked := [found for record in records if (found := _SPECIAL_TOKEN.findall(record.text))]:
        tokens = ", ".join(sorted({token for found in marked for token in found})[:4])
        log.warning(
            "%s: %d captions hold start or end tokens (%s), which are scored as words: remove them",
            *(path, len(marked), tokens),
        )


def _images(content: Any) -> list[dict[str, Any]]:
    images = content.get("images") if isinstance(content, dict) else None
    return [row for row in images if isinstance(row, dict)] if isinstance(images, list) else []


def _ids_of_files(content: Any) -> dict[str, str]:
    return {str(row.get("file_name")): str(row.get("id")) for row in _images(content)}
