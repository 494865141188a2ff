"""Feeds our own parsers damaged files. Each must give a reading, or one `StylecapError`.

    python -m benchmarks.fuzz tables workbooks json scores voices arpa conllu --seconds 120
    python -m benchmarks.fuzz models --model models/saco

A file that gives anything else, or takes too long, is kept in `--keep`, once for each cause.
"""

import argparse
import io
import json
import logging
import re
import shutil
import signal
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import openpyxl
from PIL import Image

from stylecap.config import DataSettings
from stylecap.data.prepare import read_dataset
from stylecap.errors import StylecapError
from stylecap.eval.files import read_predictions
from stylecap.memcap.graphs.parsing import content_graph
from stylecap.memcap.graphs.trees import read_trees
from stylecap.text.ngrams import read_arpa

PATIENCE = 10  # seconds of processor time for one file
DOG, CAT = "A dog runs, then sits.", "Le café où dort un chat"
PIECES = [
    *(bytes([byte]) for byte in b"\"',;\t|\n\r[]{}():\\ #*_@-.0\x00\xff"),
    *(text.encode() for text in ("é", "狗", "\ufeff", "\u2028", "²", "٣", "\\ud800", "a.jpg")),
    *(b"nan", b"-inf", b"1e999", b"-1", b"9" * 5000, b"null", b"['", b'","', b"../", b"://"),
]
VALUES: list[Any] = [None, True, -1, 0, 3, 10**30, 1e308, "", "a", "a.jpg", DOG, "\ud800", [], {}]
KEYS = ["image", "caption", "style", "split", "images", "annotations", "a", "train", "id", "raw"]
ROWS = [["image", "caption", "style", "split"], ["a.jpg", DOG, "sad", "test"], ["b", CAT, "", ""]]
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg", "imgid": 1, "sentences": [{"raw": DOG}]}],
    "annotations": [{"image_id": 1, "caption": DOG, "is_rejected": False}],
}
JSON = [
    [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]],
    {"a": {"caption": [DOG, CAT]}, "b.jpg": {"romantic": CAT}},
    {"columns": ROWS[0], "data": ROWS[1:]},
    {"train": {"image": ["a.jpg"], "caption": {"0": DOG}}},
    [{"image": "a", "messages": [{"role": "assistant", "content": [{"text": DOG}]}]}],
    [{"data": {"image": "a.jpg"}, "annotations": [{"result": [{"value": {"text": [DOG]}}]}]}],
    COCO,
]
TEXTS = {
    "tables": [
        f'Title\nimage,caption,style,split\na.jpg,"{DOG}",sad,test\nb,"{CAT}\n{CAT}",,\n',
        f"photo\tfactual\tcaption_x\tis_spam\na.jpg\t['{DOG}' '{CAT}']\t{CAT}\t0\n",
        f"a.jpg#0;{DOG}\nhttps://example.org/b.jpg?w=1;{CAT}\n",
    ],
    "voices": [
        f"1\n00:00:01,000 --> 00:00:02,000\n<i>{DOG}</i>\n\n2\n00:00:03,000 --> 00:00:04,000\nHi\n",
        "[Script Info]\nScriptType: v4.00+\n[Events]\n"
        f"Dialogue: 0,0:00:01.00,0:00:02.00,,,0,0,0,,{DOG}",
        f"1/2/24, 6:01 PM - A: {DOG}\n{CAT}\n1/2/24, 6:02 PM - B: @a &amp; http://example.org\n",
        f"*** START OF THE PROJECT GUTENBERG\n\nI.\n\n{DOG} It\nsaw _me_ and\nran. {DOG}\n",
    ],
    "arpa": [
        "\\data\\\nngram 1=4\n\n\\1-grams:\n-99\t<s>\t-0.2\n-0.5\ta\t-0.1\n-0.6\t</s>\n"
        "-2\t<unk>\n\n\\2-grams:\n-0.1\t<s> a\t-0.3\n\n\\3-grams:\n-0.2\t<s> a </s>\n\n\\end\\\n"
    ],
    "conllu": [
        "# sent_id = 1\n1-2\ta\t_\t_\t_\t_\t_\t_\t_\t_\n1\ta\ta\tDET\tDT\t_\t2\tdet\t_\t_\n"
        "2\tdog\tdog\tNOUN\tNN\t_\t3\tnsubj\t_\t_\n3\truns\trun\tVERB\tVBZ\t_\t0\troot\t_\t_\n\n"
    ],
}


@dataclass(frozen=True)
class Target:
    seeds: list[tuple[str, bytes]]  # a file's name, and what it holds when it is sound
    read: Callable[[Path], object]


def mutated(name: str, data: bytes, rng: Random) -> bytes:
    if name.endswith(".xlsx") and rng.random() < 0.9:
        return _mutated_member(data, rng)
    if name.endswith(".json") and rng.random() < 0.7:
        return json.dumps(_mutated_value(json.loads(data), rng)).encode()
    for _ in range(rng.choice((1, 1, 2, 5))):
        start = rng.randint(0, min(len(data), rng.choice((300, len(data)))))
        end = start + rng.choice((0, 1, 1, 8, 60))
        piece = rng.choice((b"", rng.randbytes(1), data[start:end] * 2, *rng.sample(PIECES, 4)))
        repeats = 20_000 if len(piece) < 100 and rng.random() < 0.01 else 1
        data = data[:start] + piece * repeats + data[end:]
    return data[: rng.randint(0, len(data))] if rng.random() < 0.05 else data


def _mutated_value(value: Any, rng: Random) -> Any:
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.1:
        return rng.choice((rng.choice(VALUES), rng.choice(VALUES), [value], {"a": value}))
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (draw := rng.random()) < 0.1:
        del value[key]
    elif draw < 0.2 and isinstance(value, dict):
        value[rng.choice(KEYS)] = value[key]
    elif draw < 0.2 and isinstance(value, list):
        value.append(rng.choice(VALUES))
    else:
        value[key] = _mutated_value(value[key], rng)
    return value


def _mutated_member(data: bytes, rng: Random) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w") as new:
        chosen = rng.choice([*old.namelist(), *["xl/worksheets/sheet1.xml"] * 20])
        for name in old.namelist():
            member = old.read(name)
            if name == chosen and rng.random() < 0.5:
                member = mutated(name, member, rng)
            elif name == chosen and (values := list(re.finditer(rb'(?<==")[^"]*', member))):
                at = rng.choice(values)
                value = rng.choice(
                    (b"", b"0", b"-1", b"A0", b"XFD9999", b"A1:ZZZ999999", b"s", b"e")
                )
                member = member[: at.start()] + value + member[at.end() :]
            new.writestr(name, member)
    return packed.getvalue()


def _workbook() -> bytes:
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [*ROWS, [None, 7]]:
        book.active.append(row)
    book.active.merge_cells("A3:A4")
    book.save(saved)
    return saved.getvalue()


def _read_folder(root: Path) -> object:
    shares = {"val_share": 0.1, "test_share": 0.1, "max_skipped": 1.0}
    settings = DataSettings(root=str(root), sources=["own"], table=None, seed=0, **shares)  # type: ignore[arg-type]
    return read_dataset(settings, open_photos=False)


def _score(path: Path) -> object:
    other = path.with_name("sound")
    other.write_text(json.dumps({"1": [DOG]}))
    return (
        read_predictions(path, other) if path.stem == "results" else read_predictions(other, path)
    )


def _graphs(path: Path) -> object:
    return [content_graph(tree, [0] * len(tree)) for tree in read_trees(path).values()]


def _model(source: Path, folder: Path) -> Target:
    """Without its checksums, which would stop nearly every change before it is parsed."""
    from stylecap import Captioner

    shutil.copytree(source, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"sha256": {}}))
    files = sorted([*folder.rglob("*.json"), *folder.rglob("*.safetensors")])
    seeds = [(str(file.relative_to(folder)), file.read_bytes()) for file in files]
    return Target(seeds, lambda _: Captioner.load(folder, "cpu").caption(folder / "a.jpg"))


def target_of(kind: str, folder: Path, model: Path | None = None) -> Target:
    def texts(name: str) -> list[tuple[str, bytes]]:
        return [(name, text.encode()) for text in TEXTS[kind]]

    def values(name: str, *values: Any) -> list[tuple[str, bytes]]:
        return [(name, json.dumps(value, indent=1).encode()) for value in values]

    def read_folder(_: Path) -> object:
        return _read_folder(folder)

    (folder / "styles").mkdir(parents=True)
    for name in ("a.jpg", "b.jpg"):
        Image.new("RGB", (32, 32), "teal").save(folder / name)
    match kind:
        case "tables":
            return Target(texts("t.csv"), read_folder)
        case "workbooks":
            return Target([("t.xlsx", _workbook())], read_folder)
        case "json":
            return Target(values("t.json", *JSON), read_folder)
        case "voices":
            return Target(texts("styles/mine.txt") + texts("a.txt"), read_folder)
        case "scores":
            forms = COCO["annotations"], {"1": [DOG]}
            references = values("references.json", *forms, COCO, {"images": COCO["images"]})
            return Target(values("results.json", *forms) + references, _score)
        case "arpa":
            return Target(texts("t.arpa"), lambda path: read_arpa(path).perplexity(["a", "dog"]))
        case "conllu":
            return Target(texts("t.conllu"), _graphs)
    if kind != "models" or model is None:
        sys.exit(f"`{kind}` is no parser, or needs --model")
    return _model(model, folder)


class TooSlow(BaseException):
    """Not an `Exception`, so that no parser can take it for a fault of its file."""


def try_one(target: Target, folder: Path, rng: Random) -> tuple[str, str, bytes]:
    """`read`, `refused` or what went wrong; and the file's name and bytes."""
    name, sound = rng.choice(target.seeds)
    path, data = folder / name, mutated(name, sound, rng)
    was_there = path.exists()
    path.write_bytes(data)
    try:
        target.read(path)
        outcome = "read"
    except StylecapError:
        outcome = "refused"
    except (Exception, TooSlow) as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if "stylecap" in frame.filename or frame is frames[0]][-1]
        outcome = f"{type(error).__name__} in {Path(last.filename).name}:{last.lineno}"
    if was_there:
        path.write_bytes(sound)
    else:
        path.unlink()
    return outcome, name, data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parsers", nargs="+")
    parser.add_argument("--seconds", type=float, default=120, help="of processor time, for each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--keep", type=Path, default=Path(tempfile.gettempdir(), "stylecap-fuzz"))
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)

    def interrupt(*_: object) -> None:
        raise TooSlow

    signal.signal(signal.SIGPROF, interrupt)
    failed = False
    for kind in arguments.parsers:
        counts, rng = Counter[str](), Random(arguments.seed)
        with tempfile.TemporaryDirectory() as scratch:
            target = target_of(kind, Path(scratch), arguments.model)
            end = time.process_time() + arguments.seconds
            while time.process_time() < end:
                signal.setitimer(signal.ITIMER_PROF, PATIENCE)
                outcome, name, data = try_one(target, Path(scratch), rng)
                signal.setitimer(signal.ITIMER_PROF, 0)
                if outcome not in ("read", "refused", *counts):
                    kept = arguments.keep / f"{kind}-{counts.total()}-{Path(name).name}"
                    kept.parent.mkdir(parents=True, exist_ok=True)
                    kept.write_bytes(data)
                    print(f"{outcome}: {kept}", flush=True)
                    failed = True
                counts[outcome] += 1
        print(f"{kind}: {dict(counts)}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
