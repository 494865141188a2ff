"""The blind human evaluation: its ballots, the file of votes, and their sum.

There are two kinds of ballot. A pairwise one is SACO's human evaluation (its Table 6). A rating
item asks three questions about one caption by itself.
"""

import json
import logging
import math
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from stylecap.store.cache import key_of
from stylecap.store.manifest import FACTUAL
from stylecap.ui.inspection.artifacts import casefolded

log = logging.getLogger(__name__)


QUESTIONS = {
    "engagingness": "Which caption is more engaging, and reads more naturally?",
    "visual_relevance": "Which caption describes the photo better?",
    "style_relevance": "Which caption fits the style better?",
}
# Each question of a rating, with its rubric.
CRITERIA = {
    "sense": (
        "Does it make sense?",
        "Say no if the grammar breaks, it stops in mid-phrase, it repeats itself, or one part is "
        "nonsense beside the rest. Ignore case, punctuation and typos.",
    ),
    "true": (
        "Is it true to the photo?",
        "Say no if it names a person, a main thing or an action that is not there. Imagined "
        "thoughts and comparisons are allowed, and so is one slip of colour or number.",
    ),
    "style": (
        "Is it in the style?",
        "Say no if it is only factual, reads as another style, or has a phrase added that has "
        "nothing to do with the scene.",
    ),
}
REFERENCES = "references"
SAMPLES = 50  # photos, as in the paper
GOOD = "good"  # a rating's three criteria at once
Z = 1.959964  # for 95%

CaptionsByPhoto = Mapping[str, Mapping[str, str]]  # by photo and style


@dataclass(frozen=True)
class Ballot:
    """Two models' captions of one photo, side by side."""

    photo: str
    style: str
    models: tuple[str, str]  # in the order shown
    captions: tuple[str, str]

    def subject(self) -> Hashable:
        """What is being judged, on whichever sides it was shown."""
        return self.photo, self.style, frozenset(zip(self.models, self.captions, strict=True))


@dataclass(frozen=True)
class RatingItem:
    """One caption, to be rated by itself."""

    photo: str
    style: str
    model: str
    caption: str

    def subject(self) -> Hashable:
        return self


@dataclass(frozen=True)
class Vote:
    """A rater's answers to a pairwise ballot."""

    rater: str
    ballot: Ballot
    winners: dict[str, str | None]  # for each question a model, or None for "cannot tell"


@dataclass(frozen=True)
class Rating:
    """A rater's answers to a rating item."""

    rater: str
    ballot: RatingItem
    answers: dict[str, bool]  # for each of the criteria


def rater_key(name: str) -> str:
    """Returns the same key for every spacing and case of one name."""
    return " ".join(casefolded(name).split())


def ballots(written: Mapping[str, CaptionsByPhoto], rater: str) -> list[Ballot]:
    """Every rater gets the same photos of two models, in an order and on sides of their own."""
    ((one, ours), (other, theirs)), rater = sorted(written.items()), rater_key(rater)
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


def rating_items(
    models: Mapping[str, CaptionsByPhoto], references: CaptionsByPhoto, rater: str
) -> list[RatingItem]:
    """Every rater gets the same photos, with the styles in turn, in an order of their own.

    A photo's captions follow one another, so a rater who stops early has still rated every model
    on the same photos.
    """
    (first, *others), rater = models.values(), rater_key(rater)
    common = {
        photo: sorted(set(own).intersection(*(w.get(photo, ()) for w in others)) - {FACTUAL})
        for photo, own in first.items()
    }
    photos = sorted((photo for photo in common if common[photo]), key=key_of)[:SAMPLES]
    styles = {photo: common[photo][n % len(common[photo])] for n, photo in enumerate(photos)}
    found = [
        RatingItem(photo, style, model, written[photo][style])
        for photo, style in styles.items()
        for model, written in {**models, REFERENCES: references}.items()
        if style in written.get(photo, {})
    ]
    return sorted(found, key=lambda r: (key_of(rater, r.photo), key_of(rater, r.photo, r.model)))


def cast(path: Path, vote: Vote | Rating) -> None:
    """Appends a vote and syncs it to disk. A line that a crash cut short spoils no later one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")), path.open("a+b") as file:
        if size := file.seek(0, os.SEEK_END):
            file.seek(size - 1)
            file.write(b"\n" * (file.read(1) != b"\n"))
        file.write(json.dumps(asdict(vote)).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def read_votes(path: Path) -> list[Vote | Rating]:
    """Returns each rater's latest vote on each ballot."""
    votes: dict[Hashable, Vote | Rating] = {}
    for number, line in enumerate(path.read_bytes().splitlines() if path.exists() else [], 1):
        try:
            vote = _parsed(json.loads(line))
            votes[rater_key(vote.rater), vote.ballot.subject()] = vote
        except (ValueError, KeyError, TypeError, AttributeError):
            log.warning("%s, line %d: not a vote, so it is left out", path, number)
    return list(votes.values())


def summed(votes: Iterable[Vote | Rating]) -> list[dict[str, Any]]:
    """Returns a row for each question, with the share of `wins`, x100, and its 95% interval.

    In a pair, `model` wins when it is preferred to `against`. In a rating, it wins with a yes.
    """
    pairs: dict[tuple[str, ...], list[Vote]] = defaultdict(list)
    ratings: dict[str, list[Rating]] = defaultdict(list)
    for vote in votes:
        if isinstance(vote, Vote):
            pairs[tuple(sorted(vote.ballot.models))].append(vote)
        else:
            ratings[vote.ballot.model].append(vote)
    rows = []
    for (model, against), own in sorted(pairs.items()):
        for question in QUESTIONS:
            won = [None if (w := v.winners.get(question)) is None else w == model for v in own]
            rows.append(_row(model, against, question, own, won))
    for model, read in sorted(ratings.items()):
        for criterion in CRITERIA:
            rows.append(_row(model, None, criterion, read, [m.answers[criterion] for m in read]))
        rows.append(_row(model, None, GOOD, read, [all(m.answers.values()) for m in read]))
    return rows


def _parsed(row: Mapping[str, Any]) -> Vote | Rating:
    if "answers" in row:
        answers = {name: {True: True, False: False}[row["answers"][name]] for name in CRITERIA}
        return Rating(row["rater"], RatingItem(**row["ballot"]), answers)
    photo, style, models, captions = map(row["ballot"].get, Ballot.__dataclass_fields__)
    ballot = Ballot(photo, style, tuple(models), tuple(captions))
    return Vote(row["rater"], ballot, dict(row["winners"]))


def _row(
    model: str,
    against: str | None,
    question: str,
    votes: Sequence[Vote | Rating],
    won: Sequence[bool | None],
) -> dict[str, Any]:
    photos: dict[str, list[bool]] = defaultdict(list)
    for vote, outcome in zip(votes, won, strict=True):
        if outcome is not None:
            photos[vote.ballot.photo].append(outcome)
    raters, undecided = len({rater_key(vote.rater) for vote in votes}), won.count(None)
    about = {"model": model, "against": against, "question": question, "raters": raters}
    counts = {"votes": len(votes) - undecided, "undecided": undecided}
    return about | counts | _share(list(photos.values()))


def _share(photos: Sequence[Sequence[bool]]) -> dict[str, float | None]:
    """Returns the share of wins with Wilson's interval.

    Votes on one photo are not independent, so the interval uses an effective sample size from the
    variance between photos. Raters who always agree count as one.
    """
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
