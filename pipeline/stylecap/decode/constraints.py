"""What a user may ask of any caption: a length, and words that must not appear."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from stylecap.errors import StylecapError
from stylecap.text.language import HAN
from stylecap.text.words import scored_words

# glin-profanity's list is of obscenities and slurs. It lacks atrocities, and some common forms.
ADDED = (
    *("genocide", "genocidal", "holocaust", "massacre", "lynching", "nazi", "hitler", "terrorist"),
    *("suicide", "suicidal", "retarded", "fucked", "fucker", "motherfucking", "whore", "raped"),
    *("piss", "pissed", "pissing", "shitting"),
)
# It also has these, which in a caption nearly always have their everyday meaning.
EVERYDAY = (
    *("ball kicking", "bareback", "big black", "butt", "cornhole", "domination", "escort"),
    *("girl on", "hoe", "jelly donut", "shrimping", "skeet", "snatch", "strap on", "suck", "sucks"),
    *("swinger", "taste my", "tied up", "tight white", "tongue in a", "xx"),
)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_LETTER = rf"(?!{HAN})[^\W_]"  # of a script that puts spaces between its words


class Constraints:
    """At most `max_words` words, none of them `blocked`, and offensive ones only if allowed."""

    def __init__(
        self,
        max_words: int | None = None,
        blocked: Iterable[str] = (),
        allow_offensive: bool = True,
    ) -> None:
        if max_words is not None and max_words < 1:
            raise StylecapError("`max_words` must be 1 or more")
        terms = {_folded(term).strip() for term in blocked} - {""}
        # A tag need not show where its words part, so inside one any run of letters counts.
        tagged = sorted(terms | (set() if allow_offensive else {"fuck"}))
        terms |= set() if allow_offensive else offensive_terms()
        self.max_words = max_words
        in_tags = (rf"#\w*?{re.escape(term.replace(' ', ''))}" for term in tagged)
        self._pattern = re.compile("|".join([*map(_as_pattern, sorted(terms)), *in_tags]) or "(?!)")

    def allows(self, text: str) -> bool:
        return self.fits(text) and not self.blocked_in(text)

    def fits(self, text: str) -> bool:
        """Words are what spaces separate, emoji and hashtags too. Chinese is segmented."""
        words = scored_words(text) if re.search(HAN, text) else text.split()
        return self.max_words is None or len(words) <= self.max_words

    def blocked_in(self, text: str) -> str | None:
        """The first blocked word or phrase, in any case, and also inside a hashtag."""
        forms = (_folded(form) for form in (text, _CAMEL_CASE.sub(" ", text)))
        return next((found[0] for form in forms if (found := self._pattern.search(form))), None)

    def banned(self, pieces: Sequence[str]) -> list[int]:
        """Of a vocabulary's tokens, those that spell a blocked word by themselves."""
        return list(_spelling(self._pattern, tuple(pieces)))


@cache
def offensive_terms() -> frozenset[str]:
    from glin_profanity.data.dictionary import dictionary

    listed = frozenset(map(_folded, dictionary.get_words("english")))
    terms = listed.union(ADDED).difference(EVERYDAY)
    return terms | {f"{term}s" for term in terms if term[-1] != "s"}


@lru_cache(maxsize=8)
def _spelling(pattern: re.Pattern[str], pieces: tuple[str, ...]) -> tuple[int, ...]:
    """Cached, since a pretrained model has some 50,000 tokens and each batch asks again."""
    return tuple(n for n, piece in enumerate(pieces) if pattern.fullmatch(_folded(piece).strip()))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")


def _as_pattern(term: str) -> str:
    """Matches the term as whole words, with spaces, hyphens, underscores or nothing between."""
    before = f"(?<!{_LETTER})" if re.match(_LETTER, term[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, term[-1]) else ""
    return before + r"[\s_-]*".join(map(re.escape, term.split())) + after


UNCONSTRAINED = Constraints()
