"""Scores a method's folder of captions against the manifest's references."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from stylecap.errors import InputError
from stylecap.metrics.coco import Item, score_corpora
from stylecap.metrics.settings import EvaluateSettings
from stylecap.store.files import read_json
from stylecap.store.manifest import FACTUAL, Caption, Skipped, Split, style_stem
from stylecap.text.words import scored_words

log = logging.getLogger(__name__)

POOLED = "all"


def evaluate_captions(
    folder: Path,
    captions: Sequence[Caption],
    skipped: Sequence[Skipped],
    settings: EvaluateSettings,
    split: Split = "test",
) -> dict[str, dict[str, float]]:
    """The scores of each style that has a file in `folder`, and of `all`.

    `all` is one corpus of the stylized (photo, style) items. Factual captions, which score far
    higher, count in it only when there are no others.
    """
    references: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for caption in captions:
        if caption.split == split and caption.image is not None:
            references[caption.style][caption.image].append(caption.text)

    styles = sorted({caption.style for caption in captions})
    paths = {style: folder / f"{style_stem(style)}.json" for style in styles}
    items = {
        style: _items(path, references[style]) for style, path in paths.items() if path.is_file()
    }
    if not items:
        names = ", ".join(path.name for path in list(paths.values())[:5])
        raise InputError(folder, f"no captions to score: expected files such as {names}")
    if POOLED in items:
        raise InputError(paths[POOLED], f"`{POOLED}` names the pooled scores: rename the style")

    pooled = [style for style in items if style != FACTUAL] or [FACTUAL]
    pooled = [style for style in pooled if references[style]] or pooled
    items[POOLED] = [item for style in pooled for item in items[style]]
    scores = score_corpora(
        {name: [item for _, item in rows if item.references] for name, rows in items.items()},
        settings.metrics,
    )

    lost = sum(row.kind == "image" and row.split == split for row in skipped)
    if lost:
        log.warning("%d %s photos were skipped as unusable: the scores omit them", lost, split)
    for name, rows in items.items():
        if rows:
            scores[name]["distinct"] = distinct([item.candidate for _, item in rows])
        scores[name]["photos"] = len({photo for photo, _ in rows})
        if lost:
            scores[name]["skipped_photos"] = lost
    return scores


def distinct(captions: Sequence[str]) -> float:
    """The share of different captions, x100. Case and punctuation make no difference."""
    return 100 * len({tuple(scored_words(caption)) for caption in captions}) / len(captions)


def read_results(path: Path) -> list[tuple[str, str]]:
    """The (photo id, caption) pairs of a file in COCO's results form."""
    rows = read_json(path)
    if not isinstance(rows, list):
        raise InputError(path, 'expected a list of {"image_id": ..., "caption": ...}')
    for number, row in enumerate(rows, start=1):
        if not (
            isinstance(row, dict)
            and isinstance(row.get("image_id"), str | int)
            and isinstance(row.get("caption"), str)
        ):
            cause = "expected an `image_id`, and a `caption` that is a string"
            raise InputError(path, cause, place=f"record {number}")
    return [(str(row["image_id"]), row["caption"]) for row in rows]


def _items(path: Path, references: Mapping[str, Sequence[str]]) -> list[tuple[str, Item]]:
    """The photos that have references, or every photo of the file if none has."""
    results: dict[str, str] = {}
    for number, (photo, caption) in enumerate(read_results(path), start=1):
        if photo in results and photo in references:
            raise InputError(path, f"a second caption for {photo}", place=f"record {number}")
        results[photo] = caption
    if missing := sorted(references.keys() - results.keys()):
        cause = f"no caption for {len(missing)} of {len(references)} photos, such as {missing[0]}"
        raise InputError(path, cause)
    return [
        (photo, Item(results[photo], references.get(photo, ())))
        for photo in sorted(references or results)
    ]
