"""Captions and references in COCO's, pycocoevalcap's and Karpathy's JSON, matched by photo."""

import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from stylecap.errors import InputError
from stylecap.eval.content import Prediction
from stylecap.store.files import read_bytes, stamp, write_json
from stylecap.store.manifest import FACTUAL, POOLED, Caption, Photo, Split, style_stem
from stylecap.text.non_captions import why_flagged, why_no_caption
from stylecap.text.words import scored_words, why_too_long

log = logging.getLogger(__name__)

LIST = 'a list of {"image_id": ..., "caption": ...}'
RECORDS = f"{LIST}, or {{id: [captions]}}"
MAX_ID_CHARACTERS = 1000
LISTED = 10  # of the references that are left out
_KARPATHY_IDS = ["cocoid", "imgid", "filename", "id", "stem"]
_SPECIAL_TOKEN = re.compile(
    r"<(?:/?s|(?:start|end|begin)\w*|[sbe]o[sc]|pad|\|\w+\|)>"
    r"|\[(?:cls|sep|pad|[sbe]os|start|end)\]|\b(?:start|end)_?(?:seq|token)\b|^[sb]os\b(?=.*\beos$)",
    re.IGNORECASE,
)


class Record(NamedTuple):
    place: str
    photo: str
    text: str
    flag: str | None = None  # why the data set itself rejects it


def read_result_file(path: Path) -> dict[str, str]:
    """Each photo's caption, from COCO's own form of results."""
    if not isinstance(rows := _read(path), list):
        raise InputError(path, f"expected {LIST}")
    return {photo: record.text for photo, record in _results(path, rows).items()}


def read_predictions(results_path: Path, references_path: Path) -> list[Prediction]:
    """As in coco-caption, the results choose the photos. They may name one by its id or file."""
    results, content = _results(results_path, _read(results_path)), _read(references_path)
    references: dict[str, list[Record]] = {}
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
    """An item for each photo of `references`. Wordless ones go: an empty caption would match."""
    items = [
        Prediction(photo, captions[photo], tuple(filter(scored_words, texts)))
        for photo, texts in sorted(references.items())
    ]
    if lost := sum(not item.references for item in items):
        log.warning("%s: %d captions are not scored: their references hold no word", source, lost)
    return [item for item in items if item.references]


def _read(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path), object_pairs_hook=lambda pairs: _object(path, pairs))
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}"
        raise InputError(path, f"not valid JSON ({error.msg})", place=place) from error
    except UnicodeDecodeError as error:
        raise InputError(path, "not UTF-8 text") from error
    except (RecursionError, ValueError) as error:
        raise InputError(path, "the JSON is nested too deep, or a number too long") from error


def _object(path: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = next(key for key, count in Counter(k for k, _ in pairs).items() if count > 1)
        raise InputError(path, f"one object has the key `{key[:40]}` twice")
    found.pop("tokens", None)  # most of the size of Karpathy's files
    return found


def _results(path: Path, content: Any) -> dict[str, Record]:
    whole_set = isinstance(content, dict) and ("annotations" in content or "images" in content)
    if whole_set or not content or not isinstance(content, list | dict):
        raise InputError(path, f"expected {RECORDS}")
    results: dict[str, Record] = {}
    for record in _listed(path, content) if isinstance(content, list) else _by_id(path, content):
        if record.photo in results:
            raise InputError(path, f"a second caption for {record.photo}", place=record.place)
        results[record.photo] = record
    _inspect(path, list(results.values()))
    return results


def _references(path: Path, content: Any, wanted: Collection[str]) -> Iterator[Record]:
    if isinstance(content, list):
        return _listed(path, content)
    if isinstance(content, dict) and isinstance(content.get("annotations"), list):
        return _listed(path, content["annotations"])
    images = _images(content)
    if images and all("sentences" in image for image in images):
        for image in images:  # Flickr's photos go by the numbers in their names
            if "filename" in image:
                image["stem"] = str(image["filename"]).rpartition(".")[0]
        # COCO's own ids are the usual names of its photos, but may also be Karpathy's numbers.
        keys = [key for key in _KARPATHY_IDS if key in images[0]] or _KARPATHY_IDS
        key = max(keys, key=lambda key: sum(str(image.get(key)) in wanted for image in images))
        pairs = ((str(image.get(key)), image["sentences"]) for image in images)
        return (record for photo, rows in pairs for record in _by_id(path, {photo: rows}))
    if isinstance(content, dict) and content and "images" not in content:
        return _by_id(path, content)
    raise InputError(path, f"expected `annotations`, Karpathy's `images`, {RECORDS}")


def _listed(path: Path, rows: Sequence[Any]) -> Iterator[Record]:
    for number, row in enumerate(rows, start=1):
        place = f"record {number}"
        if not (
            isinstance(row, dict)
            and isinstance(row.get("image_id"), str | int)
            and isinstance(row.get("caption"), str)
        ):
            cause = "expected an `image_id`, and a `caption` that is a string"
            raise InputError(path, cause, place=place)
        yield Record(place, _id(path, row["image_id"], place), row["caption"], why_flagged(row))


def _by_id(path: Path, content: Mapping[str, Any]) -> Iterator[Record]:
    """A caption is a string, or an object that has one as `caption` or `raw`."""
    for photo, captions in content.items():
        place = f"photo {photo[:80]}"
        for caption in captions if isinstance(captions, list) else [captions]:
            row = caption if isinstance(caption, dict) else {"caption": caption}
            if not isinstance(text := row.get("caption", row.get("raw")), str):
                raise InputError(path, f"expected {RECORDS}", place=place)
            yield Record(place, _id(path, photo, place), text, why_flagged(row))


def _id(path: Path, value: str | int, place: str) -> str:
    if len(name := str(value)) > MAX_ID_CHARACTERS:
        raise InputError(path, f"the id has over {MAX_ID_CHARACTERS:,} characters", place=place)
    return name


def _usable(path: Path, references: Sequence[Record]) -> list[Record]:
    reasons = {record: record.flag or why_no_caption(record.text) for record in references}
    skipped = [(record.place, reasons[record]) for record in references if reasons[record]]
    for place, reason in skipped[:LISTED]:
        log.warning("%s, %s is skipped: %s", path, place, reason)
    if len(skipped) > LISTED:
        log.warning("%s: %d more references are skipped", path, len(skipped) - LISTED)
    usable = [record for record in references if not reasons[record]]
    _inspect(path, usable)
    return usable


def _inspect(path: Path, records: Sequence[Record]) -> None:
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


# The held-out captions of the manifest, as one file of COCO annotations for each style.


FORMAT, VERSION = "references", 1


def write_annotations(folder: Path, photos: Sequence[Photo], captions: Sequence[Caption]) -> int:
    """Writes `<split>/<style>.json`, and returns the number of files."""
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


# A model's captions of a split, style by style, with what people wrote for the same photos.


@dataclass(frozen=True)
class ScoredCaptions:
    items: list[Prediction]  # either all have references, or none has
    written: list[list[str]]  # the words of each item's caption
    human: list[list[str]]  # those of its first reference, since variety falls as a corpus grows
    references: list[tuple[str, str]]  # each photo with that reference, where there are such

    @classmethod
    def of(cls, parts: Sequence["ScoredCaptions"]) -> "ScoredCaptions":
        return cls(
            [item for part in parts for item in part.items],
            [words for part in parts for words in part.written],
            [words for part in parts for words in part.human],
            [pair for part in parts for pair in part.references],
        )


def with_held_out_text(captions: Sequence[Caption], split: Split) -> list[Caption]:
    """Text without photos is never in `test`, so a style that has only that lends its `val`."""
    present = {caption.style for caption in captions if caption.split == split}
    return [
        replace(c, split=split)
        if (c.split, c.image) == ("val", None) and c.style not in present
        else c
        for c in captions
    ]


def read_corpora(
    folder: Path, captions: Sequence[Caption], split: Split
) -> dict[str, ScoredCaptions]:
    """One for each style that has a file in `folder`."""
    held_out: dict[str, list[Caption]] = defaultdict(list)
    for caption in captions:
        if caption.split == split:
            held_out[caption.style].append(caption)
    styles = sorted({caption.style for caption in captions})
    paths = {style: folder / f"{style_stem(style)}.json" for style in styles}
    corpora = {s: _corpus(path, held_out[s]) for s, path in paths.items() if path.is_file()}
    if not corpora:
        names = ", ".join(path.name for path in list(paths.values())[:5])
        raise InputError(folder, f"no captions to score: expected files such as {names}")
    if POOLED in corpora:
        raise InputError(paths[POOLED], f"`{POOLED}` names the pooled scores: rename the style")
    return corpora


def styles_to_pool(corpora: Mapping[str, ScoredCaptions]) -> list[str]:
    """Factual captions score far higher, so they count only when there are no others."""
    stylized = [style for style in corpora if style != FACTUAL] or [FACTUAL]
    return [style for style in stylized if corpora[style].items[0].references] or stylized


def _corpus(path: Path, held_out: Sequence[Caption]) -> ScoredCaptions:
    """Of the photos that have references. If none has: of all, beside the text with no photo."""
    results = read_result_file(path)
    references: dict[str, list[str]] = defaultdict(list)
    for caption in held_out:
        if caption.image is not None:
            references[caption.image].append(caption.text)
    if missing := sorted(references.keys() - results.keys()):
        cause = f"no caption for {len(missing)} of {len(references)} photos, such as {missing[0]}"
        raise InputError(path, cause)

    if items := match(results, references, path):
        human = [scored_words(item.references[0]) for item in items]
    else:
        items = [Prediction(photo, caption, ()) for photo, caption in sorted(results.items())]
        human = [words for caption in held_out if (words := scored_words(caption.text))]
    first = [(item.photo, item.references[0]) for item in items if item.references]
    return ScoredCaptions(
        items, [scored_words(i.caption) for i in items], human[: len(items)], first
    )
