"""The docs' tables of speed, scale, levers, voices and Chinese, from the files in results/."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from stylecap.store.files import read_json

Lines = Iterator[Sequence[str]]  # a table's heading, and then its rows


def speed(folder: Path) -> Lines:
    yield "Name", "Work", "Against", "Theirs", "Ours", "Ratio", "Must", "Aim", "Same result"
    for name, row in read_json(folder / "speed.json").items():
        seconds = (
            f"{float(f'{row[side]:.3g}'):,g} s" for side in ("baseline_seconds", "ours_seconds")
        )
        spread = f"{min(row['ratios']):.1f} to {max(row['ratios']):.1f}"
        ratio = f"**{row['ratio']:.1f}x** <sub>{spread}</sub>"
        bars = (f"{row[bar]:g}x" if row[bar] else "" for bar in ("must", "aim"))
        check = "; ".join(f"{figure}: {value:g}" for figure, value in row["check"].items())
        yield f"`{name}`", row["work"], row["against"], *seconds, ratio, *bars, check


def growth(folder: Path) -> Lines:
    found = read_json(folder / "scale.json")["growth"]
    yield "Stage", *(f"{unit} at {n}" for unit in ("Seconds", "MB") for n in found["photos"])
    for stage, sizes in found["stages"].items():
        yield f"`{stage}`", *(f"{size[key]:,.0f}" for key in ("seconds", "mb") for size in sizes)


def full(folder: Path) -> Lines:
    yield "Stage", "Seconds", "MB"
    for stage, size in read_json(folder / "scale.json")["full"].items():
        yield stage, f"{size['seconds']:,.0f}", f"{size['mb']:,}"


def levers(folder: Path, part: str = "levers") -> Lines:
    columns = {"cider": "CIDEr", "cls": "`cls`", "own_style": "Own style", "endings": "`endings`"}
    yield "Humorous / romantic", *columns.values()
    for lever, styles in read_json(folder / "levers.json")[part].items():
        yield lever, *(" / ".join(f"{own[key]:.1f}" for own in styles.values()) for key in columns)


def chinese(folder: Path) -> Lines:
    found = read_json(folder / "flickr8k-cn-cpu/metrics.json")
    columns = {"bleu1": "BLEU-1", "bleu4": "BLEU-4", "rouge_l": "ROUGE-L", "cider": "CIDEr"}
    yield *columns.values(), "CIDEr of copying", "Ratio"
    figures = [*(found["factual"][key] for key in columns), found["nearest_cider"]]
    yield *(f"{each:.1f}" for each in figures), f"{found['cider'] / found['nearest_cider']:.2f}"


def memcap_levers(folder: Path) -> Lines:
    return levers(folder, "memcap_levers")


def voice(folder: Path) -> Lines:
    columns = {"cider": "CIDEr", "cls": "`cls`", "cls_bert": "`cls_bert`"}
    columns |= {"variety": "Variety", "relevance": "`relevance`"}
    yield "", *columns.values()
    for name, row in read_json(folder / "senticap-voice/metrics.json")["systems"].items():
        spans = {key: " to ".join(map(str, span)) for key, span in row["intervals"].items()}
        yield name, *(f"{row[key]} <sub>{spans[key]}</sub>" for key in columns)


def voices(folder: Path) -> Lines:
    row = folder / "voices"
    sums, copies = read_json(row / "reading.json"), read_json(row / "run.json")["copies"]
    yield "Share of the captions", "Good", "Sense", "True", "In voice", "Voice named", "Copies"
    for system in ("ours", "baseline"):
        own = sums[system]
        shares = (str(own[key]) for key in ("sense", "true", "style", "voice_named"))
        yield system, good(own), *shares, f"{copies[system]:g}"
    labels = [label for label in read_json(row / "labels.json") if label["system"] == "ours"]
    for name in sorted({label["voice"] for label in labels}):
        keys = "sense", "true", "in_style", "voice_named"
        marks = [[label[key] for key in keys] for label in labels if label["voice"] == name]
        columns = zip(*([all(own[:3]), *own] for own in marks), strict=True)
        yield f"ours, {name}", *(f"{100 * fmean(column):.0f}" for column in columns), ""


def good(sums: Mapping[str, Any]) -> str:
    """Of a blind reading, with its interval."""
    return "**{}** <sub>{} to {}</sub>".format(sums["good"], *sums["interval"])


TABLES: dict[str, Callable[[Path], Lines]] = {
    table.__name__: table
    for table in (speed, growth, full, levers, memcap_levers, voice, voices, chinese)
}
