"""The style memory: each voice's pairs, in a FAISS index of their contents."""

import math
import threading
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stylecap.errors import InputError
from stylecap.memcap.voice.pairs import Pair, read_pairs, write_pairs
from stylecap.store.cache import fixed_subset
from stylecap.store.vector_index import connect
from stylecap.text.wording import content_stems
from stylecap.text.words import scored_words

PAIRS, INDEX = "pairs.jsonl", "contents.faiss"  # both have one row for each pair

Vectors = NDArray[np.float32]


class Memory:
    def __init__(self, pairs: Sequence[Pair], vectors: Vectors) -> None:
        self.pairs, self.vectors = list(pairs), vectors
        self.rows: dict[str, list[int]] = {}  # of each style
        for row, pair in enumerate(pairs):
            self.rows.setdefault(pair.style, []).append(row)
        self.lines = {tuple(scored_words(pair.line)) for pair in pairs}  # to recognise copies
        self._faiss, self._held, self._lock = connect(), "", threading.Lock()

    def nearest(self, style: str, query: Vectors, count: int) -> list[tuple[Pair, float]]:
        """The style's pairs whose content is nearest to `query`, with cosines, nearest first."""
        rows = self.rows[style]
        with self._lock:
            if self._held != style:
                self._faiss.hold_flat(self.vectors[rows])
                self._held = style
            cosines, found = self._faiss.search(query[None], min(count, len(rows)))
        return [(self.pairs[rows[n]], float(c)) for n, c in zip(found[0], cosines[0], strict=True)]

    def save(self, folder: Path) -> None:
        write_pairs(folder / PAIRS, self.pairs)
        connect().write(self.vectors, str(folder / INDEX))

    @classmethod
    def load(cls, folder: Path) -> "Memory":
        pairs = read_pairs(folder / PAIRS)
        try:
            vectors = connect().read(str(folder / INDEX))
        except RuntimeError as error:
            raise InputError(folder / INDEX, "the index is missing or damaged") from error
        if len(vectors) != len(pairs):
            raise InputError(folder / INDEX, f"does not belong with {PAIRS}")
        return cls(pairs, vectors)


def balanced(pairs: Sequence[Pair], max_share: float) -> list[Pair]:
    """Leaves pairs out until no word is added to the content in over `max_share` of a style's.

    A trained writer would otherwise use a voice's stock words far more than the voice does.
    """
    sizes, kept = Counter(pair.style for pair in pairs), []
    uses: Counter[tuple[str, str]] = Counter()
    for pair in fixed_subset(pairs, len(pairs)):
        line, content = (set(content_stems(scored_words(t))) for t in (pair.line, pair.content))
        added = [(pair.style, stem) for stem in line - content]
        if all(uses[word] < math.ceil(max_share * sizes[pair.style]) for word in added):
            uses.update(added)
            kept.append(pair)
    return sorted(kept)
