"""`stylecap check`: what `prepare` would make of a data set, and which methods it can train."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from stylecap import paths
from stylecap.console import printable
from stylecap.errors import InputError
from stylecap.progress import readable_size

if TYPE_CHECKING:
    from stylecap.config import DataSettings, Params
    from stylecap.data.assemble import Dataset
    from stylecap.store.manifest import Caption


TITLES = {"saco": "SACO", "memcap": "MemCap"}
GRID_BYTES = 49 * 2048 * 2  # float16
REGION_BYTES = 2048 * 2
CAPTION_BYTES = 2000  # an upper bound on its manifest row, parse, graph and index entry
SHOWN = 10  # styles and skipped items, without --all
_SAMPLE = 5000  # captions, in which dropped characters are looked for
_OUTSIDE_A_WORKSPACE = {"seed": 0, "val_share": 0.1, "test_share": 0.1, "max_skipped": 0.05}


def check(
    path: Annotated[Path, typer.Argument(help="A table of captions, or a folder.")],
    source: Annotated[
        list[str] | None,
        typer.Option(help="Read it as this source, such as coco or own. Can be repeated."),
    ] = None,
    show_all: Annotated[bool, typer.Option("--all", help="List every style and skip.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Read a data set, and say what was understood, what was skipped and the disk it needs."""
    from stylecap.data.entries import suffix_of
    from stylecap.data.prepare import read_dataset, too_few_photos, too_many_skipped
    from stylecap.store.params import load_params

    params = load_params() if paths.PARAMS.is_file() else None
    settings = _settings(path, source or [], params)
    data = read_dataset(settings)
    if not data.stated and not data.skipped:
        raise InputError(path, "no captions were found")
    obstacles = too_many_skipped(data, settings.max_skipped), too_few_photos(data)
    splits = Counter(photo.split for photo in data.photos)
    report = {
        "images": len(data.photos),
        "captions": len(data.captions),
        "styles": dict(sorted(Counter(caption.style for caption in data.captions).items())),
        "skipped": [vars(item) for item in data.skipped],
        "passed_over": dict(Counter(map(suffix_of, data.passed_over)).most_common()),
        "sources": settings.sources,
        "language": data.language,
        "media": data.media,
        "splits": {split: splits[split] for split in ("train", "val", "test")},
        "styles_as_written": dict(sorted(data.stated.items())),
        "notes": data.notes
        + cautions(data.captions)
        + _vocabulary_notes([c.text for c in data.captions]),
        "obstacles": [obstacle for obstacle in obstacles if obstacle],
        "unmet_needs": unmet_needs(data, params),
        "disk_bytes": disk_bytes(data, params),
    }
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        _print_report(report, data, None if show_all else SHOWN)


def unmet_needs(data: "Dataset", params: "Params | None") -> dict[str, str | None]:
    """Says for each method what the data or the settings lack, or None if they lack nothing."""
    from stylecap.store.manifest import FACTUAL

    training = [caption for caption in data.captions if caption.split == "train"]
    trained = {(c.style, c.image is not None) for c in training}
    saco = memcap = None
    if len({c.image for c in training if c.image}) < 2:
        saco = "at least two training photos with captions"
    elif params and params.features.backend == "none":
        saco = "features, which the `voice` size does not extract"
    describes = params and params.describe.model
    if not describes and (FACTUAL, True) not in trained:
        memcap = "training photos with factual captions, or the `voice` size"
    elif (
        not (params and params.memcap.writer)
        and not data.photos
        and (FACTUAL, False) not in trained
    ):
        memcap = f"photos, or plain descriptions in styles/{FACTUAL}.txt"
    elif all(style == FACTUAL for style, _ in trained):
        memcap = "training text in a style, with or without photos"
    return {"saco": saco, "memcap": memcap}


def cautions(captions: Iterable["Caption"]) -> list[str]:
    """Warns of styles that lack photos, test captions or training captions."""

    from stylecap.data.entries import first_few

    kinds = {(c.style, c.split, c.image is not None) for c in captions}
    styles = {style for style, _, _ in kinds}
    trained = {style for style, split, _ in kinds if split == "train"}
    cases = {
        "Styles with no photos, which only MemCap learns": [
            style for style in trained if (style, "train", True) not in kinds
        ],
        "Styles with no test caption to score against": [
            s for s in styles if (s, "test", True) not in kinds
        ],
        "Styles with no training caption": list(styles - trained),
    }
    return [f"{case}: {first_few(sorted(found), 8)}" for case, found in cases.items() if found]


def disk_bytes(data: "Dataset", params: "Params | None") -> dict[str, int]:
    """Estimates the disk that the data need. The workspace and the cache each hold the features."""
    crops = params.features.crops if params else 0
    grid = 0 if params and params.features.backend == "none" else GRID_BYTES
    per_photo = sum(grid * (1 + crops * (photo.split == "train")) for photo in data.photos)
    if params and params.objects.backend == "faster_rcnn":
        per_photo += len(data.photos) * params.objects.max_objects * REGION_BYTES
    return {"workspace": per_photo + len(data.captions) * CAPTION_BYTES, "cache": per_photo}


def _vocabulary_notes(texts: list[str]) -> list[str]:
    """Says which marks and words are lost to a model that learns its own vocabulary."""
    from stylecap.text.vocabulary import MAX_TOKENS
    from stylecap.text.words import split_words

    dropped: Counter[str] = Counter()
    for text in texts[:: len(texts) // _SAMPLE + 1]:
        written, kept = (
            Counter(unicodedata.normalize("NFKC", each).lower().replace("\u2019", "'"))
            for each in (text, "".join(split_words(text)))
        )
        dropped.update(written - kept)
    marks = " ".join([mark for mark, _ in dropped.most_common() if not mark.isspace()][:30])
    cut = sum(len(text) >= MAX_TOKENS and len(split_words(text)) >= MAX_TOKENS for text in texts)
    notes = [f"drops capitals and these marks: {marks}"] * bool(marks)
    notes += [f"cuts {cut:,} of the captions to {MAX_TOKENS - 1} words"] * bool(cut)
    return [f"A model with a vocabulary of its own {note}" for note in notes]


def _settings(path: Path, sources: list[str], params: "Params | None") -> "DataSettings":
    """Uses the workspace's seed and shares, so that the splits are those that `prepare` makes."""
    from stylecap.config import DataSettings, Source
    from stylecap.data.own.folder import locate
    from stylecap.data.prepare import recognise

    sources = [source.lower().replace("-", "_") for source in sources]
    if unknown := set(sources) - set(get_args(Source)):
        cause = f"`{min(unknown)}` is not among {', '.join(get_args(Source))}"
        raise typer.BadParameter(cause, param_hint="--source")
    listing, table = locate(path)
    place = {
        "root": str(listing.root),
        "table": table,
        "media": "both",
        "sources": sources or recognise(listing, table) or ["own"],
    }
    rest = params.data.model_dump() if params else _OUTSIDE_A_WORKSPACE
    return DataSettings.model_validate(rest | place)


def _print_report(report: dict[str, Any], data: "Dataset", limit: int | None) -> None:
    from stylecap.data.prepare import describe_skipped, summary
    from stylecap.text.words import join_words, split_words

    print(f"Read as {', '.join(report['sources'])}: {summary(data)}.")
    _print_list("Understood", report["notes"], None)
    examples = {caption.style: caption for caption in reversed(data.captions)}
    styles = []
    for style, stated in report["styles_as_written"].items():
        kept = report["styles"].get(style, 0)
        line = f"{style}: {kept:,}" + f" of {stated:,}" * (kept != stated)
        if example := examples.get(style):
            written, learnt = example.text, join_words(split_words(example.text))
            line += f', such as "{_short(written)}" ({example.image or "no photo"})'
            line += f', learnt as "{_short(learnt)}"' * (learnt != written)
        styles.append(line)
    _print_list("Captions", styles, limit)
    reasons = Counter(item.reason.partition(" (")[0] for item in data.skipped)
    why = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
    _print_list(f"Skipped ({why})", [describe_skipped(item) for item in data.skipped], limit)
    if not data.skipped:
        but = " But see the files that were passed over." * bool(data.passed_over)
        print(f"\nNo caption was skipped.{but}" if but else "\nNothing was skipped.")
    methods = [
        f"{TITLES[method]}: " + (f"needs {need}" if need else "can be fed")
        for method, need in report["unmet_needs"].items()
    ]
    _print_list("Methods", methods, None)
    workspace, cache = map(readable_size, report["disk_bytes"].values())
    print(f"\nDisk: about {workspace} in the workspace and {cache} in the cache, plus the models.")
    _print_list("`prepare` would stop", report["obstacles"], None)


def _short(text: str) -> str:
    return text[:70] + "..." * (len(text) > 70)


def _print_list(title: str, lines: list[str], limit: int | None) -> None:
    if lines:
        print(f"\n{title}", *map(printable, lines[:limit]), sep="\n  ")
    if limit and len(lines) > limit:
        print(f"  and {len(lines) - limit:,} more, which --all lists")
