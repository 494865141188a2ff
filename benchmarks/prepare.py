"""Times the `prepare` stage on 250,000 captions of 50,000 photos, in each table format.

    python benchmarks/prepare.py [--formats csv,jsonl,json,xlsx] [--photos 50000]

The photos are distinct 32x32 JPEGs, so the figures are those of reading, joining and writing.
Decoding real photos adds to a first run in proportion to their pixels. Each format runs in a
process of its own, with an empty cache.
"""

import argparse
import csv
import json
import os
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import openpyxl
from PIL import Image

from stylecap.config import DataSettings
from stylecap.data.prepare import prepare_data
from stylecap.store.files import read_json

STYLES = ("factual", "factual", "factual", "romantic", "humorous")
HEADER = ("image", "caption", "style")
WORDS = 12  # in a caption


def photo_name(number: int) -> str:
    return f"images/{number % 100:02}/photo-{number:06}.jpg"


def write_photos(root: Path, photos: int) -> None:
    for number in range(photos):
        path = root / photo_name(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.frombytes("L", (32, 32), random.Random(number).randbytes(32 * 32)).save(path)


def write_table(path: Path, photos: int) -> None:
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 8))) for _ in range(5000)]
    rows = [
        (photo_name(number), " ".join(rng.choices(words, k=WORDS)).capitalize() + ".", style)
        for number in range(photos)
        for style in STYLES
    ]
    records = (dict(zip(HEADER, row, strict=True)) for row in rows)
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([HEADER, *rows])
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    elif path.suffix == ".json":
        path.write_text(json.dumps(list(records)))
    else:
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [HEADER, *rows]:
            sheet.append(row)
        book.save(path)


def measure(table: Path, scratch: Path) -> str:
    os.environ["STYLECAP_CACHE"] = str(scratch / "cache")
    settings = DataSettings(
        root=str(table.parent),
        sources=["own"],
        table=table.name,
        seed=0,
        val_share=0.1,
        test_share=0.1,
        max_skipped=0,
    )
    wall, cpu = time.perf_counter(), time.process_time()
    prepare_data(settings, scratch / "prepared")
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    captions = sum(read_json(scratch / "prepared" / "manifest.json")["captions"].values())
    return f"| {table.suffix[1:]} | {captions:,} | {wall:.0f} | {cpu:.0f} | {peak / 1e6:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--formats", default="csv,jsonl,json,xlsx")
    parser.add_argument("--photos", type=int, default=50_000)
    arguments = parser.parse_args()
    print("| Table | Captions | Wall (s) | CPU (s) | Peak memory (MB) |\n|---|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        root = Path(scratch, "data")
        write_photos(root, arguments.photos)
        for suffix in arguments.formats.split(","):
            table = root / f"captions.{suffix}"
            fresh.submit(write_table, table, arguments.photos).result()
            print(fresh.submit(measure, table, Path(scratch, suffix)).result(), flush=True)


if __name__ == "__main__":
    main()
