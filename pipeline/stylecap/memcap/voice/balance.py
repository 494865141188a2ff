"""Thinning a voice's stock words, which a trained writer would use far more than the voice does."""

import math
from collections import Counter
from collections.abc import Sequence

from stylecap.memcap.voice.pairs import Pair
from stylecap.metrics.wording import content_stems
from stylecap.store.subsets import fixed_subset
from stylecap.text.words import scored_words


def balanced(pairs: Sequence[Pair], max_share: float) -> list[Pair]:
    """Leaves pairs out, so that no word is added to its content in over that share of a style's."""
    sizes, kept = Counter(pair.style for pair in pairs), []
    uses: Counter[tuple[str, str]] = Counter()
    for pair in fixed_subset(pairs, len(pairs)):
        line, content = (set(content_stems(scored_words(t))) for t in (pair.line, pair.content))
        added = [(pair.style, stem) for stem in line - content]
        if all(uses[word] < math.ceil(max_share * sizes[pair.style]) for word in added):
            uses.update(added)
            kept.append(pair)
    return sorted(kept)
