"""The folder that a user would bring, made from the published data sets.

Test photos are COCO's that SentiCap does not train on. Settings are chosen on Flickr30k photos,
which no SentiCap sentence describes. No text of a test photo is learnt from.
"""

import csv
import random
import shutil
from collections import defaultdict
from pathlib import Path

from stylecap.data.entries import Entry, Listing, tidy
from stylecap.data.published import PUBLISHED
from stylecap.store.files import read_json, write_text
from stylecap.store.manifest import FACTUAL

VOICES = ("negative", "positive")
VALIDATION_PHOTOS, TRAINING_PHOTOS = 50, 10


def lay_out(data: Path, folder: Path, sentences: int | None) -> None:
    """`sentences` limits each voice's text."""
    senticap, coco = _read(data / "senticap", "senticap"), _read(data / "coco_sample", "coco")
    flickr = _read(data / "flickr30k/sample", "flickr30k")
    trained = {key for key, own in senticap.items() if any(e.split == "train" for e in own)}
    test = [key for key in coco if key not in trained]

    plain = read_json(data / "senticap/coco_factual_captions.derived.json")["annotations"]
    texts = {FACTUAL: [row["caption"] for row in plain if f"coco:{row['image_id']}" not in test]}
    for voice in VOICES:
        own = (e for key in trained for e in senticap[key] if e.split == "train")
        texts[voice] = sorted(entry.text for entry in own if entry.style == voice)
        random.Random(0).shuffle(texts[voice])
        texts[voice] = texts[voice][:sentences]
    for style, lines in texts.items():
        write_text(folder / f"styles/{style}.txt", "".join(f"{tidy(line)}\n" for line in lines))

    present = [
        own for _, own in sorted(flickr.items()) if own[0].photo and not own[0].photo.problem
    ]
    photos = [("test", data / "coco_sample", coco[key]) for key in test]
    splits = ["val"] * VALIDATION_PHOTOS + ["train"] * TRAINING_PHOTOS
    photos += [(s, data / "flickr30k/sample", own) for s, own in zip(splits, present, strict=False)]
    (folder / "photos").mkdir(exist_ok=True)
    with (folder / "captions.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["image", "caption", "split"])
        for split, root, entries in photos:
            assert entries[0].photo
            name = f"photos/{Path(entries[0].photo.path).name}"
            shutil.copyfile(root / entries[0].photo.path, folder / name)
            table.writerows((name, entry.text, split) for entry in entries)


def _read(root: Path, source: str) -> dict[str, list[Entry]]:
    """By photo."""
    listing, entries = Listing(root), defaultdict(list)
    published = next(each for name, each in PUBLISHED.items() if name == source)
    for item in published.read(listing, published.find(listing)):
        if isinstance(item, Entry) and item.photo:
            entries[item.photo.key].append(item)
    return entries
