"""JSON and JSON Lines, in their usual shapes, laid out as one table."""

import json
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from stylecap.data.entries import SPLIT_NAMES
from stylecap.data.own.cells import names_a_photo
from stylecap.data.own.columns import (
    MAX_COLUMNS,
    NotCaptionsError,
    Sheet,
    check_size,
    is_caption_name,
    is_known_name,
    plain_name,
)
from stylecap.data.own.photo_names import stem_key
from stylecap.data.text_files import read_values
from stylecap.errors import InputError

JsonObject = dict[str, Any]
_MODEL = ("gpt", "assistant", "model")  # whose turns in a conversation describe the photo


def read_records(path: Path, stems: Container[str] = ()) -> Sheet:
    try:
        return _sheet(path, stems)
    except RecursionError as error:
        raise InputError(path, "the JSON is nested too deep") from error


def _sheet(path: Path, stems: Container[str]) -> Sheet:
    values = read_values(path)
    if len(values) > 1 or path.suffix.lower() != ".json":
        records = [(f"line {line}", item) for line, value in values for item in _listed(value)]
    else:
        numbered = enumerate(_records(values[0][1], path, stems), start=1)
        records = [(f"record {number}", record) for number, record in numbered]
    rows = []
    for place, record in records:
        if isinstance(record, dict):
            rows += [(place, row) for row in _flattened(record)]
        elif record is not None:
            cause = 'expected an object, such as {"image": "a.jpg", "caption": "..."}'
            raise (InputError if rows else NotCaptionsError)(path, cause, place=place)
    # `Caption` in one record and `caption` in the next are one column.
    keys = dict.fromkeys(key for _, row in rows for key in row)
    if not 0 < len(keys) <= MAX_COLUMNS:
        raise NotCaptionsError(path, "the file holds no list of records with the same keys")
    header = list({plain_name(key): key for key in reversed(keys)}.items())[::-1]
    check_size(len(rows), len(header), path)
    position = {plain: column for column, (plain, _) in enumerate(header)}
    columns = {key: position[plain_name(key)] for key in keys}
    table = []
    for place, row in rows:
        cells = [""] * len(header)
        for key, value in row.items():
            cells[columns[key]] = _cell(value)
        table.append((place, cells))
    return Sheet(None, [key for _, key in header], table)


def _records(value: Any, path: Path, stems: Container[str]) -> list[Any]:
    """The records of a whole file."""
    if not isinstance(value, dict):
        return _listed(value)
    if _is_records(value.get("images")) and _is_records(value.get("annotations")):
        return _joined(value["images"], value["annotations"], path)
    # {"a.jpg": its caption, captions, or captions by style}, or the same under "a"
    by_stem = sum(
        stem_key(k) in stems and not (is_known_name(k) or k in SPLIT_NAMES) for k in value
    )
    if any(map(names_a_photo, value)) or 2 * by_stem > len(value):
        return [_of_photo(name, about) for name, about in value.items()]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # pandas
        return [
            dict(zip(map(str, value["columns"]), _listed(row), strict=False))
            for row in value["data"]
        ]
    if value and all(key.lower() in SPLIT_NAMES for key in value):
        return [
            {"split": split, **record} if isinstance(record, dict) else record
            for split, part in value.items()
            for record in _records(part, path, stems)
        ]
    if any(isinstance(item, str) and names_a_photo(item) for item in value.values()):
        return [value]
    return _unwrapped(value, path, stems)


def _unwrapped(value: JsonObject, path: Path, stems: Container[str]) -> list[Any]:
    """Records under one key beside metadata, or under their ids, or a column under each key."""
    lists = {key: item for key, item in value.items() if _is_records(item)}
    wanted = [
        key for key, items in lists.items() if any(map(is_known_name, _flattened_keys(items)))
    ]
    if len(wanted) > 1:
        raise InputError(path, f"`{wanted[0]}` and `{wanted[1]}` could both be the table: keep one")
    if wanted:
        return lists[wanted[0]]
    parts = list(value.values())
    named = any(map(is_known_name, value)) and len(value) <= MAX_COLUMNS
    if named and all(isinstance(part, list | dict) for part in parts):
        columns = [part if isinstance(part, dict) else dict(enumerate(part)) for part in parts]
        if len(columns) > 1:
            return [
                {key: column.get(index) for key, column in zip(value, columns, strict=True)}
                for index in dict.fromkeys(index for column in columns for index in column)
            ]
    nested = [part for part in parts if isinstance(part, dict)]
    return _records(nested[0], path, stems) if len(nested) == 1 else nested


def _flattened_keys(records: list[JsonObject]) -> list[str]:
    return [key for row in _flattened(records[0]) for key in row]


def _joined(
    images: list[JsonObject], annotations: list[JsonObject], path: Path
) -> list[JsonObject]:
    """COCO's form: each annotation with the image that its `image_id` names."""
    by_id = {str(image.get("id")): image for image in images if isinstance(image, dict)}
    records = []
    for number, annotation in enumerate(annotations, start=1):
        if not isinstance(annotation, dict) or str(annotation.get("image_id")) not in by_id:
            raise InputError(path, "no image has its `image_id`", place=f"annotation {number}")
        records.append(by_id[str(annotation["image_id"])] | annotation)
    return records


def _of_photo(name: str, about: Any) -> JsonObject:
    return (
        {"image": name, **about} if isinstance(about, dict) else {"image": name, "caption": about}
    )


def _flattened(record: JsonObject) -> Iterator[JsonObject]:
    """One row for each caption that is an object of its own. Other objects lend their keys."""
    row: JsonObject = {}
    children: list[JsonObject] = []
    for key, value in record.items():
        if (
            isinstance(value, dict)
            and is_caption_name(key)
            and not any(map(is_caption_name, value))
        ):
            row |= {f"caption {style}": text for style, text in value.items()}
        elif isinstance(value, dict):
            row = value | row
        elif _is_records(value) and (is_caption_name(key) or key == "annotations"):
            children += [c if isinstance(c, dict) else {"caption": c} for c in value]
        elif _is_records(value) and ("from" in value[0] or "role" in value[0]):
            row = {"caption": _answers(value)} | row
        else:
            row[key] = value
    for child in children or [{}]:
        if _is_records(fields := child.get("result")):  # Label Studio's
            child = {"caption": _texts_under(fields)} | child
        yield row | child


def _answers(turns: list[Any]) -> list[str]:
    spoken = (t for t in turns if isinstance(t, dict) and t.get("from", t.get("role")) in _MODEL)
    return _texts_under(list(spoken))


def _texts_under(value: Any) -> list[str]:
    """However deep they lie in lists and under `value`, `content` and `text`."""
    if isinstance(value, dict):
        value = [value.get(key) for key in ("value", "content", "text")]
    if isinstance(value, list):
        return [text for item in value for text in _texts_under(item)]
    return [value] if isinstance(value, str) else []


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        texts = [item for item in value if isinstance(item, str)]
        return (
            texts[0] if len(texts) == 1 else json.dumps(texts, ensure_ascii=False) if texts else ""
        )
    return "" if value is None or isinstance(value, dict) else str(value)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
