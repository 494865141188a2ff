"""SACO's human evaluation (its Table 6): blind A/B ballots, the file of votes, and their sum."""

import json
import logging
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from stylecap.store.cache import key_of
from stylecap.store.manifest import FACTUAL

QUESTIONS = {
    "engagingness": "Which caption is more engaging, and reads more naturally?",
    "visual_relevance": "Which caption describes the photo better?",
    "style_relevance": "Which caption fits the style better?",
}
SAMPLES = 50  # as in the paper
Z = 1.959964  # for 95%

Written = Mapping[str, Mapping[str, str]]  # by photo and style

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ballot:
    photo: str
    style: str
    models: tuple[str, str]  # in the order shown
    captions: tuple[str, str]


@dataclass(frozen=True)
class Vote:
    rater: str
    ballot: Ballot
    winners: dict[str, str | None]  # for each question a model, or None for "cannot tell"


def ballots(written: Mapping[str, Written], rater: str) -> list[Ballot]:
    """Every rater gets the same photos of two models, in an order and on sides of their own."""
    (one, ours), (other, theirs) = sorted(written.items())
    pairs = [
        (photo, style)
        for photo, captions in ours.items()
        for style, text in captions.items()
        if style != FACTUAL and theirs.get(photo, {}).get(style, text) != text
    ]
    chosen = list(dict(sorted(pairs, key=key_of)).items())[:SAMPLES]  # one style of each photo
    sides = sorted(chosen, key=lambda pair: key_of("side", rater, pair))
    swapped, found = set(sides[: len(sides) // 2]), []
    for photo, style in sorted(chosen, key=lambda pair: key_of("order", rater, pair)):
        left, right = (other, one) if (photo, style) in swapped else (one, other)
        captions = written[left][photo][style], written[right][photo][style]
        found.append(Ballot(photo, style, (left, right), captions))
    return found


def cast(path: Path, vote: Vote) -> None:
    """On the disk before this returns. A line that a crash cut short does not spoil the next."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")), path.open("a+b") as file:
        if size := file.seek(0, os.SEEK_END):
            file.seek(size - 1)
            file.write(b"\n" * (file.read(1) != b"\n"))
        file.write(json.dumps(asdict(vote)).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def read_votes(path: Path) -> list[Vote]:
    """A rater's latest vote on each ballot."""
    votes = {}
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
        try:
            row = json.loads(line)
            photo, style, models, captions = map(row["ballot"].get, Ballot.__dataclass_fields__)
            ballot = Ballot(photo, style, tuple(models), tuple(captions))
            votes[row["rater"], ballot] = Vote(row["rater"], ballot, dict(row["winners"]))
        except (ValueError, KeyError, TypeError, AttributeError):
            log.warning("%s, line %d: not a vote, so it is left out", path, number)
    return list(votes.values())


def summed(votes: Iterable[Vote]) -> list[dict[str, Any]]:
    """For each two models and question: how often the first won, x100, with a 95% interval."""
    cases: dict[tuple[str, ...], list[Vote]] = defaultdict(list)
    for vote in votes:
        cases[tuple(sorted(vote.ballot.models))].append(vote)
    rows = []
    for (model, against), own in sorted(cases.items()):
        for question in QUESTIONS:
            wins: dict[str, list[bool]] = defaultdict(list)
            for vote in own:
                if winner := vote.winners.get(question):
                    wins[vote.ballot.photo].append(winner == model)
            decided, raters = sum(map(len, wins.values())), len({vote.rater for vote in own})
            about = {"model": model, "against": against, "question": question, "raters": raters}
            counts = {"votes": decided, "undecided": len(own) - decided}
            rows.append(about | counts | _share(list(wins.values())))
    return rows


def _share(photos: Sequence[Sequence[bool]]) -> dict[str, float | None]:
    """Wilson's interval. Votes on one photo count for less the more that its raters agree."""
    if not (count := sum(map(len, photos))):
        return dict.fromkeys(("wins", "low", "high"))
    p = sum(map(sum, photos)) / count
    variance = sum((sum(own) - p * len(own)) ** 2 for own in photos) / count**2
    n = min(count, p * (1 - p) / variance) if variance else len(photos)
    middle, spread = p + Z**2 / (2 * n), Z * math.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
    low, high = ((middle + side * spread) / (1 + Z**2 / n) for side in (-1, 1))
    return {
        "wins": round(100 * p, 1),
        "low": round(abs(100 * low), 1),
        "high": round(100 * high, 1),
    }
