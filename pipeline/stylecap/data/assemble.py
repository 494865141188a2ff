"""Joins what the sources state into one data set: checked, split, and in a fixed order."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import regex

from stylecap.config import DataSettings, Language, Media
from stylecap.data.entries import (
    MISSING,
    Entries,
    Entry,
    Note,
    PhotoRef,
    Uncaptioned,
    by_suffix,
    counted,
    first_few,
    is_among,
    name_of,
    style_name,
    tidy,
)
from stylecap.data.photo_check import check_photos, group_copies
from stylecap.data.splits import STRICTEST_FIRST, StatedPhoto, assign_splits, text_split
from stylecap.errors import InputError
from stylecap.progress import track
from stylecap.store.manifest import FACTUAL, POOLED, Caption, Photo, Skipped, Split, style_stem
from stylecap.store.media import is_clip
from stylecap.text.language import language_caution, language_of
from stylecap.text.non_captions import why_no_caption

MAX_CAPTION_CHARACTERS = 1000
MAX_STYLE_CHARACTERS = 80
MAX_STEM_BYTES = 200
_WORD = regex.compile(r"[\p{L}\p{N}_][\p{L}\p{N}_\p{M}]*")

SourcedEntry = tuple[str, Entry]  # with the name of its source


@dataclass(frozen=True)
class Dataset:
    photos: list[Photo]
    captions: list[Caption]
    skipped: list[Skipped]
    stated: Counter[str]  # captions of each style, with those of skipped photos
    notes: list[str]
    passed_over: list[str]  # the files that give no caption or photo

    @property
    def language(self) -> Language:
        return language_of(caption.text for caption in self.captions)

    @property
    def media(self) -> Media:
        clips = sum(is_clip(photo.path) for photo in self.photos)
        return "photos" if not clips else "clips" if clips == len(self.photos) else "both"

    @property
    def skipped_photos(self) -> list[Skipped]:
        return [item for item in self.skipped if item.kind == "image"]

    @property
    def skipped_share(self) -> float:
        lost = len(self.skipped_photos)
        return lost / (lost + len(self.photos)) if lost else 0.0


def assemble(
    sources: Mapping[str, Entries],
    settings: DataSettings,
    files: Collection[str] = (),
    *,
    open_photos: bool = True,
) -> Dataset:
    """Joins each source's entries. Those of `files` that give nothing are reported as unused.

    Without `open_photos`, a photo that exists counts as good, and its hash is left empty.
    """
    root = Path(settings.root)
    entries, skipped, notes = _usable_entries(sources, root)
    by_key = _stated_photos(entries)
    used = {entry.file for _, entry in entries} | {item.file for item in skipped}
    used |= {photo.ref.path for photo in by_key.values()}
    if passed_over := [file for file in files if file not in used]:
        notes.append(f"passed over, as they give no caption or photo: {by_suffix(passed_over)}")
    entries = [(source, entry) for source, entry in entries if entry.text]
    if caution := language_caution([entry.text for _, entry in entries]):
        notes.insert(0, caution)
    stated_photos = list(dict.fromkeys(by_key.values()))
    for photo in stated_photos:
        if not photo.problem and not is_among(photo.ref.path, settings.media):
            photo.problem = f"`data.media` is {settings.media}, and this is not one"
    if open_photos:
        notes += _check_and_mark_copies(stated_photos, root)
    assign_splits(stated_photos, settings)
    ids = _photo_ids([photo for photo in stated_photos if not photo.problem])
    photos = [
        Photo(name, photo.ref.path, photo.sha256 or "", photo.split, photo.source)
        for photo, name in sorted(ids.items(), key=lambda pair: pair[1])
    ]
    skipped += [_skipped_photo(photo) for photo in stated_photos if photo.problem]

    held_out = {
        _normalized(entry)
        for _, entry in entries
        if entry.photo and by_key[entry.photo.key].split in ("val", "test")
    }
    captions = []
    for source, entry in entries:
        if entry.photo is None and _normalized(entry) in held_out:
            cause = "this text is also the caption of a validation or test photo"
            skipped.append(Skipped("caption", entry.file, entry.place, cause, None))
        elif entry.photo is None:
            split = _text_split(entry, settings)
            captions.append(Caption("", None, entry.style, entry.text, split, source))
        elif (photo := by_key[entry.photo.key]).problem:
            continue
        elif reason := _why_overruled(source, entry, photo):
            skipped.append(Skipped("caption", entry.file, entry.place, reason, None))
        else:
            captions.append(Caption("", ids[photo], entry.style, entry.text, photo.split, source))
    stated = Counter(entry.style for _, entry in entries)
    if moved := [photo for photo in ids if _is_kept_out(photo)]:
        notes.append(
            f"{counted(len(moved), 'photo')} marked for training, such as {ids[moved[0]]}, will "
            "not train: another row, source or copy of the file holds each out"
        )
    captions = _with_ids(_without_repeats(captions))
    return Dataset(photos, captions, skipped, stated, notes, passed_over)


def _usable_entries(
    sources: Mapping[str, Entries], root: Path
) -> tuple[list[SourcedEntry], list[Skipped], list[str]]:
    entries: list[SourcedEntry] = []
    skipped: list[Skipped] = []
    notes: list[str] = []
    for source, items in sources.items():
        for item in track(items, f"reading {source}", "captions"):
            if isinstance(item, Skipped):
                skipped.append(item)
            elif isinstance(item, Note):
                notes.append(item.text)
            elif isinstance(item, Uncaptioned):
                entry = Entry(item.photo.path, None, item.photo, FACTUAL, "", item.split)
                entries.append((source, entry))
            elif reason := _why_unusable(text := tidy(item.text)):
                skipped.append(Skipped("caption", item.file, item.place, reason, None))
            else:
                style = _checked_style(item, root)
                entry = Entry(item.file, item.place, item.photo, style, text, item.split)
                entries.append((source, entry))
    return entries, skipped, notes


def _checked_style(entry: Entry, root: Path) -> str:
    style = style_name(entry.style)
    if style == POOLED:
        cause = f"a style cannot be called `{POOLED}`, the scores' pooled row: rename it"
        raise InputError(root / entry.file, cause, place=entry.place)
    if len(style) > MAX_STYLE_CHARACTERS or len(style_stem(style).encode()) > MAX_STEM_BYTES:
        limit = f"{MAX_STYLE_CHARACTERS} letters, and {MAX_STEM_BYTES} bytes as a file's name"
        cause = f"`{style[:40]}...` is no style's name: the limit is {limit}"
        raise InputError(root / entry.file, cause, place=entry.place)
    return style


def _why_unusable(text: str) -> str | None:
    if len(text) > MAX_CAPTION_CHARACTERS:
        return f"the caption has over {MAX_CAPTION_CHARACTERS:,} characters"
    return why_no_caption(text) if _WORD.search(text) else "the caption has no word"


def _stated_photos(entries: Iterable[SourcedEntry]) -> dict[str, StatedPhoto]:
    """The photo for each key. The first source that has its file provides it."""
    first: dict[str, tuple[PhotoRef, str, Entry]] = {}
    for source, entry in entries:
        if (ref := entry.photo) and (
            ref.key not in first or (first[ref.key][0].problem and not ref.problem)
        ):
            first[ref.key] = ref, source, entry
    by_file: dict[str, StatedPhoto] = {}
    by_key = {}
    for key, (ref, source, entry) in first.items():
        photo = StatedPhoto(ref, source, entry.file, entry.place, problem=ref.problem)
        by_key[key] = photo if ref.problem else by_file.setdefault(ref.path, photo)
    for _, entry in entries:
        if ref := entry.photo:
            by_key[ref.key].stated_splits.add(entry.split)
            by_key[ref.key].identities.update((ref.key, ref.alias or ref.key))
    return by_key


def _check_and_mark_copies(stated_photos: Sequence[StatedPhoto], root: Path) -> list[str]:
    """Opens the photos and links their copies. Returns a note on copies whose bytes differ."""
    present = [photo for photo in stated_photos if not photo.problem]
    checks = check_photos(root, [photo.ref.path for photo in present])
    for photo in present:
        check = checks[photo.ref.path]
        photo.sha256, photo.problem = check.sha256, check.problem
        if check.sha256:
            photo.identities.add(check.sha256)
    fingerprints = {each.sha256: each.fingerprint for each in checks.values() if each.fingerprint}
    groups = dict(zip(fingerprints, group_copies(list(fingerprints.values())), strict=True))
    versions: dict[int, dict[str | None, str]] = defaultdict(dict)
    for photo in present:
        if photo.sha256 in groups:
            photo.identities.add(f"picture:{groups[photo.sha256]}")
            versions[groups[photo.sha256]][photo.sha256] = photo.ref.path
    alike = sorted(sorted(paths.values()) for paths in versions.values() if len(paths) > 1)
    examples = first_few([" = ".join(paths[:3]) for paths in alike])
    copies = f"{counted(len(alike), 'photo')} with re-encoded or resized copies"
    return [f"{copies}, which share a split: {examples}"] if alike else []


def _photo_ids(photos: Sequence[StatedPhoto]) -> dict[StatedPhoto, str]:
    """A photo's id is its file name, or its whole path if another photo has the same name."""
    names = Counter(name_of(photo.ref.path) for photo in photos)
    return {
        photo: name if names[name := name_of(photo.ref.path)] == 1 else photo.ref.path
        for photo in photos
    }


def _skipped_photo(photo: StatedPhoto) -> Skipped:
    named_at = f"{photo.file}, {photo.place}" if photo.place else photo.file
    reason = photo.problem or ""
    if reason == MISSING and is_clip(photo.ref.path):
        reason = "the clip is missing"
    return Skipped("image", photo.ref.path, named_at, reason, photo.split)


def _text_split(entry: Entry, settings: DataSettings) -> Split:
    if entry.split is None or entry.split == "train":
        return text_split(entry.text, settings)
    return "val"


def _is_kept_out(photo: StatedPhoto) -> bool:
    """Whether one source trains on the photo while another holds it out."""
    return "train" in photo.stated_splits and photo.held_out


def _why_overruled(source: str, entry: Entry, photo: StatedPhoto) -> str | None:
    """Keeps a published style's references as they are when another source holds its photo out."""
    moved = entry.split in STRICTEST_FIRST and entry.split != photo.split
    if moved and entry.style != FACTUAL and source != "own" and photo.held_out:
        return f"{source} has its photo in {entry.split}, but it is held out in {photo.split}"
    return None


def _without_repeats(captions: Iterable[Caption]) -> list[Caption]:
    """Drops what an earlier source has said of the same photo, as Flickr30k repeats Flickr8k."""
    said_by: dict[tuple[str | None, str, str], str] = {}
    return [
        c for c in captions if c.source == said_by.setdefault((c.image, *_normalized(c)), c.source)
    ]


def _normalized(caption: Entry | Caption) -> tuple[str, str]:
    """What two captions share if they differ only in case, spacing and punctuation."""
    return caption.style, "".join(_WORD.findall(caption.text.lower()))


def _with_ids(captions: list[Caption]) -> list[Caption]:
    """Sorts the captions and names each by a hash of it, so the order of rows changes nothing."""
    captions.sort(key=lambda c: (c.image is None, c.image or "", c.style, c.text, c.split))
    seen: Counter[str] = Counter()
    for row, caption in enumerate(captions):
        content = f"{caption.image or ''}\n{caption.style}\n{caption.text}"
        seen[content] += 1
        digest = hashlib.sha256(f"{content}\n{seen[content]}".encode()).hexdigest()
        captions[row] = replace(caption, id=digest[:16])
    return captions
