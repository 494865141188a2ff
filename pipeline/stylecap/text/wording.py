"""Signs of poor wording, each a share x100.

- `repeats`: the captions that use a content word twice. Words count as one if they differ only by
  -s, -e, -es, -ed or -ing.
- `words`: the captions' different content words, against those of as many training sentences.
- `pet_word`: the most overused word's share of the captions, less its share of training sentences.
"""

import re
from collections import Counter
from collections.abc import Sequence

from stylecap.store.cache import fixed_subset
from stylecap.text.words import Sentences

WORDING = ("repeats", "words", "pet_word")
FUNCTION_WORDS = frozenset(
    re.split(
        r"\s+",
        """a an the this that these those some each other another one two and or but as while if
        of in on at to into onto for with by from up down over out off like
        i you he she it we they him them my your his her its our their
        is are was were be has have had do does not n't 's
        一 个 一个 一只 的 地 得 了 着 在 和 是 有 上 里""",
    )
)
_INFLECTION = re.compile(r"(?<=\w\w\w)(?:ing|ed|es|e|(?<!s)s)$")


def content_stems(words: Sequence[str]) -> list[str]:
    """The stems of the content words: "rides", "riding" and "ride" have the same one."""
    stems = (_INFLECTION.sub("", word) for word in words if word not in FUNCTION_WORDS)
    return [re.sub(r"([a-z])\1$", r"\1", stem) for stem in stems]


def has_repeat(words: Sequence[str]) -> bool:
    stems = content_stems(words)
    return len(set(stems)) < len(stems)


def wording(sentences: Sentences, training: Sentences) -> dict[str, float]:
    """`words` and `pet_word` need the style's `training` text, and are left out without it."""
    figures = {"repeats": 100 * sum(map(has_repeat, sentences)) / len(sentences)}
    if training:
        size = min(len(sentences), len(training))  # since a vocabulary grows with its corpus
        ours, theirs = (len(_shares(fixed_subset(text, size))) for text in (sentences, training))
        figures |= {
            "words": 100 * ours / max(theirs, 1),
            "pet_word": pet_word(sentences, training)[1],
        }
    return figures


def pet_word(sentences: Sentences, training: Sentences) -> tuple[str | None, float]:
    """The content word whose share of the sentences most exceeds its usual one, and by how much."""
    excess = _shares(sentences) - _shares(training)
    if not excess:
        return None, 0.0
    stem = max(sorted(excess), key=excess.__getitem__)
    forms = Counter(w for words in sentences for w in words if content_stems([w]) == [stem])
    return forms.most_common(1)[0][0], 100 * excess[stem]


def _shares(sentences: Sentences) -> Counter[str]:
    users = Counter(stem for words in sentences for stem in set(content_stems(words)))
    return Counter({stem: count / len(sentences) for stem, count in users.items()})
