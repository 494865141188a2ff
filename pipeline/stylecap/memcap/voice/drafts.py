"""What makes one draft of a caption better than another."""

import re
from dataclasses import dataclass

from stylecap.decoding.constraints import Constraints
from stylecap.lm.completion import Line
from stylecap.metrics.wording import content_stems, has_repeat
from stylecap.text.words import scored_words

# After a word in lower case, so that "Mrs." and "Capt." end no sentence.
_SENTENCE_END = re.compile(r"(?:(?<=[a-z]{4}\.)|(?<=\b[a-z]{3}\.)|(?<=[!?])) (?=[A-Z#])")
_OPEN = re.compile(r'^[^"]*(?:"[^"]*"[^"]*)*"[^"]*$|\([^)]*$|\u201c[^\u201d]*$')  # quote, bracket


@dataclass(frozen=True, order=True)
class Draft:
    """The better one is the greater: each field counts only where those before it are equal."""

    new_words: int  # content words that the description lacks, up to the number that is wanted
    no_repeat: bool  # of a content word, unless the description has one too
    fluency: float
    text: str
    shared_words: int  # with the description

    @classmethod
    def of(cls, text: str, fluency: float, description: str, wanted: int) -> "Draft":
        words, plain = scored_words(text), scored_words(description)
        own, given = set(content_stems(words)), set(content_stems(plain))
        no_repeat = has_repeat(plain) or not has_repeat(words)
        return cls(min(len(own - given), wanted), no_repeat, fluency, text, len(own & given))


def whole_sentences(line: Line, limit: Constraints) -> str:
    """The line if it is whole and fits, or else as many of its first sentences as are and do."""
    sentences = _SENTENCE_END.split(line.text)
    most = len(sentences) - (not line.whole)
    starts = (" ".join(sentences[:count]) for count in range(most, 0, -1))
    closed = (text for text in starts if text == line.text or not _OPEN.search(text))
    return next(filter(limit.fits, closed), "")
