"""METEOR 1.5's alignments, from pycocoevalcap's jar. `tally` turns their sums into the score."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pycocoevalcap.meteor import meteor as wrapper

from stylecap.errors import UnavailableError
from stylecap.metrics.java import PORTABLE, Program

JAR = Path(wrapper.__file__).with_name(wrapper.METEOR_JAR)
COUNTS = 23  # in each of its answers
MATCHERS = np.array([1.0, 0.6, 0.8, 0.6])  # the worth of an exact match, stem, synonym, paraphrase
DELTA = 0.75  # the worth of a content word; a function word has the rest


def meteor_statistics(java: str, pairs: Sequence[tuple[str, Sequence[str]]]) -> np.ndarray:
    """A row for each tokenised caption, against the best of its references."""
    lines = [" ||| ".join(["SCORE", *references, caption]) for caption, references in pairs]
    command = [java, *PORTABLE, "-Xmx2G", "-jar", JAR.name, "-", "-", "-stdio", "-l", "en", "-norm"]
    # Left to find its own table, METEOR escapes the path twice and fails on a space in it.
    command += ["-a", "data/paraphrase-en.gz"]
    with Program("METEOR", command, JAR.parent) as program:
        return np.array([_statistics(answer) for answer in program.ask(lines)])


def _statistics(answer: str) -> list[float]:
    """Each pair of counts in the answer is the caption's, then the reference's."""
    try:
        counts = np.array(answer.split(), float).reshape(COUNTS)
    except ValueError as error:
        raise UnavailableError(f"METEOR answered {answer!r}, not {COUNTS} numbers") from error
    words, function_words, chunks, aligned = counts[:2], counts[2:4], counts[20], counts[21:]
    content, function = np.tensordot(MATCHERS, counts[4:20].reshape(4, 2, 2), axes=1)
    if chunks == 1 and (aligned == words).all():  # a whole match is not a fragment
        chunks = 0
    lengths = DELTA * (words - function_words) + (1 - DELTA) * function_words
    return [*lengths, *(DELTA * content + (1 - DELTA) * function), chunks, aligned.mean()]
