"""Captions 25 photos in each of four voices, and writes results/voices/ but for its reading.

    python -m benchmarks.voices DATA

DATA holds coco_sample/. The voices in lines/ are model-written.
"""

import argparse
import resource
import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer

from benchmarks.speed import RESULTS, hardware
from stylecap.captioner.captioner import Captioner
from stylecap.captioner.voices import WRITER, load_voice
from stylecap.data.text_files import read_lines
from stylecap.hardware import find_device, keep_freed_memory
from stylecap.lm.pretrained import Base
from stylecap.progress import track
from stylecap.store.files import write_json
from stylecap.text.words import scored_words

ROW = RESULTS.with_name("voices")
VOICES = sorted(Path(__file__).with_name("lines").glob("*.txt"))
PHOTOS = 25
BASELINE = "HuggingFaceTB/SmolLM2-360M-Instruct"
ASKED = (
    "Here are some lines in one voice:\n{lines}\n\n"
    "Write one caption in that voice for a photo of this: {description}"
)

Row = dict[str, Any]


def ours(file: Path, photos: list[Path]) -> list[Row]:
    """A strength of -1 gives the description, which the captioner then remembers."""
    captioner, start = Captioner.from_voice(file), time.monotonic()
    descriptions = captioner.caption(photos, strength=-1, allow_offensive=True)
    captions = captioner.caption(photos)
    seconds = round((time.monotonic() - start) / len(photos), 1)
    return [
        {
            "voice": file.stem,
            "photo": p.name,
            "description": plain,
            "ours": text,
            "seconds": seconds,
        }
        for p, plain, text in zip(photos, descriptions, captions, strict=True)
    ]


@torch.inference_mode()
def add_baseline(rows: list[Row]) -> None:
    """The same description and nearest lines, asked once of a small chat model."""
    device, tokenizer = find_device("auto"), AutoTokenizer.from_pretrained(BASELINE)
    network = Base(BASELINE).network().to(device)
    for file in track(VOICES, "baseline", "voices"):
        voice, own = load_voice(file, device), [r for r in rows if r["voice"] == file.stem]
        chats = []
        for row in own:
            nearest = voice.recall(file.stem, row["description"], WRITER.examples)
            lines = "\n".join(pair.line for pair, _ in nearest)
            asked = ASKED.format(lines=lines, description=row["description"])
            chats.append([{"role": "user", "content": asked}])
        texts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False)
        inputs = tokenizer(texts, padding=True, padding_side="left", return_tensors="pt")
        written = network.generate(**inputs.to(device), max_new_tokens=60, do_sample=False)
        for row, ids in zip(own, written[:, inputs.input_ids.shape[1] :], strict=True):
            answer = tokenizer.decode(ids, skip_special_tokens=True)
            row["baseline"] = " ".join(answer.split()).strip('"')


def copies(rows: list[Row], system: str) -> float:
    """The share, x100, that hold a whole line of their voice."""

    def spaced(text: str) -> str:
        return f" {' '.join(scored_words(text))} "

    lines = {file.stem: [spaced(line) for _, line in read_lines(file)] for file in VOICES}
    found = [any(line in spaced(row[system]) for line in lines[row["voice"]]) for row in rows]
    return 100 * sum(found) / len(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    photos = sorted(parser.parse_args().data.glob("coco_sample/*/*.jpg"), key=lambda p: p.name)
    keep_freed_memory()
    rows = [
        row
        for number, file in enumerate(track(VOICES, "ours", "voices"))
        for row in ours(file, photos[number :: len(VOICES)][:PHOTOS])
    ]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    seconds = sum(row.pop("seconds") for row in rows) / len(rows)
    add_baseline(rows)
    write_json(ROW / "captions.json", rows)
    figures = {"copies": {system: copies(rows, system) for system in ("ours", "baseline")}}
    costs = {"seconds_a_photo": round(seconds, 1), "peak_gb": round(peak, 1)}
    write_json(ROW / "run.json", figures | costs | {"hardware": hardware()})


if __name__ == "__main__":
    main()
