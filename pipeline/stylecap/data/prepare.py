"""The `prepare` stage: reads the sources that the settings name, and writes one manifest."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import get_args

from stylecap.config import DataSettings, Source
from stylecap.data.assemble import Dataset, assemble
from stylecap.data.entries import Entries, Listing, counted, name_of
from stylecap.data.own.folder import read_own
from stylecap.data.own.table import open_table, read_table
from stylecap.data.published import PUBLISHED
from stylecap.errors import InputError
from stylecap.store.cache import fixed_subset
from stylecap.store.manifest import Skipped, write_manifest
from stylecap.text.language import LANGUAGE_NAMES, other_language

log = logging.getLogger(__name__)

DEMO_TABLE, DEMO_TRUTH = "captions.csv", "things.json"


def prepare_data(settings: DataSettings, out: Path) -> None:
    """Writes the manifest, unless too many photos are unusable or the language is wrong."""
    data = read_dataset(settings)
    for note in data.notes:
        log.info("%s", note)
    if obstacle := too_many_skipped(data, settings.max_skipped) or too_few_photos(data):
        raise InputError(settings.root, obstacle)
    if data.language != settings.language:
        other = other_language([caption.text for caption in data.captions])
        cause = (
            f"the captions are in {other or LANGUAGE_NAMES[data.language]}, and `data.language` is "
            f"{settings.language}: run `stylecap use {LANGUAGE_NAMES[data.language].lower()}`"
        )
        raise InputError(settings.root, cause)
    if settings.train_photos:
        data = with_fewer_photos(data, settings.train_photos)
    write_manifest(out, data.photos, data.captions, data.skipped)
    log.info("prepared %s", summary(data))
    if data.skipped:
        lost = Counter(item.split for item in data.skipped_photos)
        log.warning(
            "skipped %s (%d of the test split) and %s: see %s",
            counted(lost.total(), "photo"),
            lost["test"],
            counted(len(data.skipped) - lost.total(), "caption"),
            out / "skipped.jsonl",
        )


def read_dataset(settings: DataSettings, *, open_photos: bool = True) -> Dataset:
    """All the sources as one data set. The order in which they are named changes nothing."""
    listing = Listing(Path(settings.root), settings.media)
    sources = [source for source in get_args(Source) if source in settings.sources]
    entries = {source: _read_source(source, listing, settings) for source in sources}
    # These files give names or splits rather than captions, so they are not reported as unused.
    others = {DEMO_TRUTH, *(name for each in PUBLISHED.values() for name in each.other_files)}
    expected = others if sources != ["own"] else set()
    files = [file for file in listing.paths + listing.unlisted if name_of(file) not in expected]
    return assemble(entries, settings, files, open_photos=open_photos)


def _read_source(source: Source, listing: Listing, settings: DataSettings) -> Entries:
    if source == "demo":
        return read_table(listing, DEMO_TABLE, open_table(listing.root / DEMO_TABLE))
    if source == "own":
        names = [*settings.sources, *_lenders(settings.sources)]
        others = [PUBLISHED[name] for name in names if name in PUBLISHED]
        taken = {file for other in others for file in other.find(listing)}
        return read_own(listing, settings.table, taken)
    published = PUBLISHED[source]
    if not (files := published.find(listing)):
        cause = (
            f"{published.title} is not in this folder: looked for {published.known_by}. "
            "Unpack it there, or see `stylecap fetch --help`"
        )
        raise InputError(listing.root, cause)
    return published.read(listing, [settings.table] if settings.table in files else files)


def recognise(listing: Listing, table: str | None) -> list[Source]:
    """The published data sets under the root, or the one that `table` belongs to."""
    files = {source: published.find(listing) for source, published in PUBLISHED.items()}
    found = [source for source in files if (table in files[source] if table else files[source])]
    # FlickrStyle needs Flickr8k's files beside it, so finding both does not mean both are wanted.
    return [source for source in found if source not in _lenders(found)]


def _lenders(sources: Iterable[Source]) -> list[Source]:
    """The published data sets whose photos these sources use."""
    lenders = (PUBLISHED[source].photos_from for source in sources if source in PUBLISHED)
    return [lender for lender in lenders if lender]


def with_fewer_photos(data: Dataset, size: int) -> Dataset:
    """At most `size` training photos. The captions of the others stay, as text with no photo."""
    training = [photo.id for photo in data.photos if photo.split == "train"]
    if not (gone := set(training) - set(fixed_subset(training, size))):
        return data
    log.warning("left out %s, as data.train_photos says", counted(len(gone), "training photo"))
    captions = [replace(c, image=None) if c.image in gone else c for c in data.captions]
    before, after = (
        {c.style for c in each if c.image and c.split == "train"}
        for each in (data.captions, captions)
    )
    if lost := sorted(before - after):
        log.warning(
            "no training photo is left for %s, so SACO cannot learn that: raise data.train_photos",
            ", ".join(lost),
        )
    return replace(data, photos=[p for p in data.photos if p.id not in gone], captions=captions)


def summary(data: Dataset) -> str:
    sizes = Counter(photo.split for photo in data.photos)
    styles = {caption.style for caption in data.captions}
    media = counted(len(data.photos), "clip" if data.media == "clips" else "photo")
    caption = "Chinese caption" if data.language == "zh" else "caption"
    return (
        f"{media}{' and clips' * (data.media == 'both')} ({sizes['train']:,} train, "
        f"{sizes['val']:,} val, {sizes['test']:,} test) and "
        f"{counted(len(data.captions), caption)} in {counted(len(styles), 'style')}"
    )


def describe_skipped(item: Skipped) -> str:
    if item.kind == "image":
        return f"{item.file}: {item.reason} (named in {item.place})"
    return (
        f"{item.file}, {item.place}: {item.reason}" if item.place else f"{item.file}: {item.reason}"
    )


def too_many_skipped(data: Dataset, max_skipped: float) -> str | None:
    """An error's message if more photos were skipped than `max_skipped` allows."""
    if data.skipped_share <= max_skipped:
        return None
    lost = data.skipped_photos
    return (
        f"{len(lost):,} of {counted(len(lost) + len(data.photos), 'photo')} cannot be used "
        f"({data.skipped_share:.1%}), and data.max_skipped allows {max_skipped:.1%}. The first is "
        f"{describe_skipped(lost[0])}. Mend them or raise that share; `stylecap check --all` lists "
        "them"
    )


def too_few_photos(data: Dataset) -> str | None:
    """An error's message if a split has no photo. Text with no photos at all is allowed."""
    present = {photo.split for photo in data.photos}
    if not present and data.captions and not data.skipped_photos:
        return None  # text alone
    if not present:
        first = (
            f": the first skipped is {describe_skipped(data.skipped_photos[0])}"
            if data.skipped_photos
            else ""
        )
        return f"no usable photo with a caption was found{first}"
    if empty := [split for split in ("train", "val", "test") if split not in present]:
        return (
            f"no usable photo is in {' or '.join(empty)}, of {len(data.photos):,} in all: train, "
            "val and test each need one, and copies of a photo share a split"
        )
    return None
